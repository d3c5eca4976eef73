// `node wrapper.cjs TICKET [EXIT_CODE]`: the wrapper, where wrapper.sh cannot leave the work to the helper.
import { writeSync } from "node:fs";
import { messageOf } from "../model/errors.js";
import { leaveOutcome } from "../platform/spool.js";
import { tidyAnew } from "./linux/launch.js";
import { callersEnv } from "./node-options.js";
import { writeNotes } from "./outputs.js";
import { thisProcess } from "./parent.js";
import { redeemTicket, type Ticket } from "./tickets.js";
import { REFUSED, runTicket } from "./wrapper.js";

const DIRECTORY_FD = 3;

/** Does what the helper would have done after the command, had it not been killed. */
async function finishForHelper({ order, inheritsDirectory }: Ticket, exitCode: number): Promise<number> {
  const { undo, site, env, entry } = order;
  const notes = await tidyAnew(order);
  const point = undo && (await (await import("../undo/take.js")).closeAfterHelper(undo, site, env));
  if (!inheritsDirectory)
    leaveOutcome(site.stateDir, { entry, exitCode, point: point?.end?.hasChanges ? point.id : undefined });
  writeNotes(thisProcess, notes.map((note) => `sallyport: ${note}\n`).join(""));
  return exitCode;
}

async function main(): Promise<number> {
  const [, , name = "", endedWith] = process.argv;
  const ticket = redeemTicket(name);
  if (ticket.isTaken) return finishForHelper(ticket, endedWith ? Number(endedWith) : REFUSED);
  const { exitCode, move } = await runTicket(ticket, { parent: thisProcess, env: callersEnv(), cwd: process.cwd });
  if (move !== undefined) writeSync(DIRECTORY_FD, move);
  return exitCode;
}

main().then(
  (exitCode) => process.exit(exitCode),
  (error) => {
    writeSync(2, `sallyport: ${messageOf(error)}\n`);
    process.exit(REFUSED);
  },
);
