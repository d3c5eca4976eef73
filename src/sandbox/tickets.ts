import { mkdirSync, readdirSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { SallyportError } from "../model/errors.js";
import { randomId } from "../model/hash.js";
import { builtFile } from "../model/install.js";
import { shellQuote } from "../model/text.js";
import type { Order } from "./order.js";

/** An order left in the state directory, where only the gate writes, for the wrapper to pick up. */
export interface Ticket {
  readonly order: Order;
  /** The wrapper reports the directory where the script ended. */
  readonly followsDirectory?: boolean;
  /** One part of a split line, which runs wherever the parts before it have moved to. */
  readonly inheritsDirectory?: boolean;
}

/** A ticket's name starts with the time when it expires. */
const hasExpired = (name: string): boolean => !(Number.parseInt(name, 36) > Date.now());

/** Returns the ticket's path. */
export function issueTicket(ticket: Ticket, lifetimeMs: number): string {
  const directory = `${ticket.order.site.stateDir}/tickets`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(directory).filter(hasExpired)) rmSync(`${directory}/${name}`, { force: true });
  const path = `${directory}/${(Date.now() + lifetimeMs).toString(36)}-${randomId(12)}`;
  writeFileSync(path, JSON.stringify(ticket), { flag: "wx", mode: 0o600 });
  return path;
}

/** Of several processes that redeem one ticket, only the one whose unlink succeeds goes on. */
export function redeemTicket(path: string): Ticket {
  try {
    const ticket: Ticket = JSON.parse(readFileSync(path, "utf8"));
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

/** `NODE_OPTIONS` could load the workspace's code into the wrapper, so it travels under another name. */
export const wrapperCommand = (ticket: string): string =>
  `SALLYPORT_NODE_OPTIONS="\${NODE_OPTIONS-}" NODE_OPTIONS= ${[process.execPath, builtFile("wrapper.cjs"), ticket].map(shellQuote).join(" ")}`;
