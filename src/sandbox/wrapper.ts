// What a ticket is good for: its command is run, its outcome is left for the ledger, and the agent is told of it.
import { withNewWorktrees } from "../analysis/site.js";
import type { Environment } from "../model/site.js";
import { shellQuote } from "../model/text.js";
import { noteOn } from "../model/withheld.js";
import { builtFile } from "../platform/install.js";
import { leaveOutcome } from "../platform/spool.js";
import { carryOut } from "./carry-out.js";
import { type Asker, withAsker } from "./network/waiting.js";
import type { Order } from "./order.js";
import { writeNotes } from "./outputs.js";
import type { Parent } from "./parent.js";
import type { Ticket } from "./tickets.js";

export const REFUSED = 126;

/** The process that a host's shell has started in place of the command. */
export interface Wrapper {
  readonly parent: Parent;
  readonly env: Environment;
  cwd(): string;
}

export interface Wrapped {
  readonly exitCode: number;
  /** A `cd` for the host's shell to run, which it reads from descriptor 3. */
  readonly move?: string;
}

/** The gate is a bundle of its own, from hook/connection-entry.ts, which few commands ever load. */
function inboxAsker({ script, cwd, site }: Order, caller: object): Asker {
  const load = process.getBuiltinModule("node:module").createRequire(builtFile("cli.js"));
  return async (needed, signal) =>
    load("./connection.cjs").askInbox(caller, { needed, script, cwd }, site.stateDir, signal);
}

export async function runTicket(ticket: Ticket, wrapper: Wrapper): Promise<Wrapped> {
  const { order, followsDirectory, inheritsDirectory, hasEventAfter, inboxCaller } = ticket;
  const { parent, env } = wrapper;
  const cwd = inheritsDirectory ? wrapper.cwd() : order.cwd;
  const site = inheritsDirectory ? withNewWorktrees(order.site) : order.site;
  const streams = inheritsDirectory ? "inner" : "inherit";
  const {
    exitCode,
    directory,
    durationMs,
    withheld = [],
    point,
  } = await withAsker({ ...order, cwd, site }, inboxCaller && inboxAsker(order, { ...inboxCaller, env }), (attended) =>
    carryOut(attended, env, { streams, parent, followsDirectory, tellsWithheld: true }),
  );
  // A failure's cause belongs beside its error. What succeeds keeps its own output where there is another way to tell.
  const isPrinted = exitCode !== 0 || !hasEventAfter;
  // One part of a line adds to the outcome of the whole.
  const ended = inheritsDirectory ? withheld.length > 0 && { withheld } : { exitCode, durationMs, withheld, point };
  const isLeft = ended && leaveOutcome(order.site.stateDir, { entry: order.entry, isPrinted, ...ended });
  if (isPrinted || !isLeft) writeNotes(parent, noteOn(withheld));
  return { exitCode, move: directory === undefined ? undefined : `cd -- ${shellQuote(directory)} 2>/dev/null\n` };
}
