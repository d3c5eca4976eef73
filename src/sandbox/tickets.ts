import { mkdirSync, readdirSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { SallyportError } from "../model/errors.js";
import { redact } from "../model/redact.js";
import { shellQuote } from "../model/text.js";
import { crypt, randomId } from "../platform/hash.js";
import { builtFile } from "../platform/install.js";
import { systemProgram } from "../platform/programs.js";
import { helperDirectory } from "./linux/protocol.js";
import { nodeCommand } from "./node-options.js";
import type { Order } from "./order.js";

/** An order left in the state directory, where only the gate writes, for the wrapper to pick up. */
export interface Ticket {
  readonly order: Order;
  /** The wrapper reports the directory where the script ended. */
  readonly followsDirectory?: boolean;
  /** One part of a split line, which runs wherever the parts before it have moved to. */
  readonly inheritsDirectory?: boolean;
  /** The host has an event after each call, by which the agent can be told what was withheld. */
  readonly hasEventAfter?: boolean;
  /** Set where a person answers in an inbox: the caller in whose name a waiting connection asks. */
  readonly inboxCaller?: object;
  /** The helper is running the order. If it dies, this ticket is good for tidying up, and for nothing else. */
  readonly isTaken?: boolean;
}

/** A ticket's name starts with the time when it expires. */
const hasExpired = (name: string): boolean => !(Number.parseInt(name, 36) > Date.now());

const SWEEP_EVERY_MS = 60_000;
let sweptAt = 0;

/** Removes expired tickets. A process that issues many does so only now and then. */
function sweep(directory: string): void {
  if (Date.now() - sweptAt < SWEEP_EVERY_MS) return;
  sweptAt = Date.now();
  for (const name of readdirSync(directory).filter(hasExpired)) rmSync(`${directory}/${name}`, { force: true });
}

const hasHelper = ({ site }: Order): boolean => site.platform === "linux" && !site.stateDir.includes("\n");

const cryptIf = (bytes: Buffer, key: string | undefined): Buffer => (key === undefined ? bytes : crypt(bytes, key));

const isSensitive = ({ script, env, findings }: Order): boolean =>
  findings.some(({ effect }) => effect.command?.typed) ||
  script.includes("<<") ||
  redact(script) !== script ||
  Object.values(env).some((value) => value?.includes("://") && value.includes("@"));

/**
 * Returns the ticket's name: its path, and where it is sealed, `#` and the key. A ticket whose call is refused lies
 * there until it expires, so one that holds a secret or a file's contents is sealed, and only the host has the key.
 * Its first line is for wrapper.sh, and names the helper's directory.
 */
export function issueTicket(ticket: Ticket, lifetimeMs: number, isSealed = isSensitive(ticket.order)): string {
  const { site } = ticket.order;
  const directory = `${site.stateDir}/tickets`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  sweep(directory);
  const path = `${directory}/${(Date.now() + lifetimeMs).toString(36)}-${randomId(12)}`;
  const key = isSealed ? randomId(32) : undefined;
  const helper = hasHelper(ticket.order) ? helperDirectory(ticket.order) : "";
  const body = cryptIf(Buffer.from(JSON.stringify(ticket)), key);
  writeFileSync(path, Buffer.concat([Buffer.from(`${helper}\n`), body]), { flag: "wx", mode: 0o600 });
  return key === undefined ? path : `${path}#${key}`;
}

const pathAndKey = (name: string): [path: string, key?: string] => {
  const [, path = name, key] = /^(.*)#([\da-f]{64})$/s.exec(name) ?? [];
  return [path, key];
};

/** Of several processes that redeem one ticket, only the one whose unlink succeeds goes on. */
export function redeemTicket(name: string): Ticket {
  const [path, key] = pathAndKey(name);
  try {
    const bytes = readFileSync(path);
    const ticket: Ticket = JSON.parse(cryptIf(bytes.subarray(bytes.indexOf("\n") + 1), key).toString());
    if (path === `${ticket.order.site.stateDir}/tickets/${basename(path)}`) {
      unlinkSync(path);
      if (!hasExpired(basename(path))) return ticket;
    }
  } catch {
    // Whatever the cause, it is no ticket.
  }
  throw new SallyportError(
    "not-found",
    "This ticket is spent, expired or not the gate's. Send the plain command again.",
  );
}

export const withdrawTicket = (name: string): void => rmSync(pathAndKey(name)[0], { force: true });

export const nodeWrapperCommand = (ticket: string): string => nodeCommand(builtFile("wrapper.cjs"), ticket);

/** `-p` keeps the host's variables and functions from changing what the script does. */
export const wrapperCommand = (order: Order, ticket: string): string =>
  hasHelper(order)
    ? [systemProgram("bash", order.env), "-p", builtFile("wrapper.sh"), process.execPath, ticket]
        .map(shellQuote)
        .join(" ")
    : nodeWrapperCommand(ticket);

export const isWrapperCommand = (command: string): boolean => /\/wrapper\.(?:cjs|sh)\b.*\/tickets\//.test(command);
