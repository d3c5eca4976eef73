// What a host's shell runs in place of a cleared command: `node wrapper.cjs TICKET`.
import { writeSync } from "node:fs";
import { withNewWorktrees } from "../analysis/site.js";
import { messageOf } from "../model/errors.js";
import { shellQuote } from "../model/text.js";
import { noteOn } from "../model/withheld.js";
import { builtFile } from "../platform/install.js";
import { leaveOutcome } from "../platform/spool.js";
import { carryOut } from "./carry-out.js";
import { type Asker, withAsker } from "./network/waiting.js";
import { callersEnv } from "./node-options.js";
import type { Order } from "./order.js";
import { writeNotes } from "./outputs.js";
import { redeemTicket } from "./tickets.js";

const DIRECTORY_FD = 3;
const REFUSED = 126;

/** The gate is a bundle of its own, from hook/connection-entry.ts, which few commands ever load. */
const inboxAsker =
  ({ script, cwd, site }: Order, caller: object): Asker =>
  async (needed, signal) =>
    require(builtFile("connection.cjs")).askInbox(caller, { needed, script, cwd }, site.stateDir, signal);

async function main(): Promise<number> {
  const { order, followsDirectory, inheritsDirectory, hasEventAfter, inboxCaller } = redeemTicket(
    process.argv[2] ?? "",
  );
  const env = callersEnv();
  const cwd = inheritsDirectory ? process.cwd() : order.cwd;
  const site = inheritsDirectory ? withNewWorktrees(order.site) : order.site;
  const options = { streams: inheritsDirectory ? "inner" : "inherit", followsDirectory, tellsWithheld: true } as const;
  const {
    exitCode,
    directory,
    durationMs,
    withheld = [],
    point,
  } = await withAsker({ ...order, cwd, site }, inboxCaller && inboxAsker(order, { ...inboxCaller, env }), (attended) =>
    carryOut(attended, env, options),
  );
  // A failure's cause belongs beside its error. What succeeds keeps its own output where there is another way to tell.
  const isPrinted = exitCode !== 0 || !hasEventAfter;
  // One part of a line adds to the outcome of the whole.
  const ended = inheritsDirectory ? withheld.length > 0 && { withheld } : { exitCode, durationMs, withheld, point };
  const isLeft = ended && leaveOutcome(order.site.stateDir, { entry: order.entry, isPrinted, ...ended });
  if (isPrinted || !isLeft) writeNotes(noteOn(withheld));
  if (directory !== undefined) writeSync(DIRECTORY_FD, `cd -- ${shellQuote(directory)} 2>/dev/null\n`);
  return exitCode;
}

main().then(
  (exitCode) => process.exit(exitCode),
  (error) => {
    writeSync(2, `sallyport: ${messageOf(error)}\n`);
    process.exit(REFUSED);
  },
);
