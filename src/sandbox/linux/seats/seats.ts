// The helper does the wrapper's work for wrapper.sh, which so need not start Node. A seat is two pipes for one script.
// Free seats wait in a further pipe, which the file `seats` names.
import { openSync, readlinkSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../../model/errors.js";
import type { Environment } from "../../../model/site.js";
import { shellQuote } from "../../../model/text.js";
import { replaceFile } from "../../../platform/files.js";
import { procText } from "../../../platform/proc.js";
import { issueTicket, redeemTicket, withdrawTicket } from "../../tickets.js";
import { REFUSED, runTicket, type Wrapped } from "../../wrapper.js";
import { anotherWriter, Pipes, socketOn } from "./pipes.js";
import { canRelay, ScriptParent } from "./script-parent.js";

/** More scripts than this at one moment start Node. */
const SEATS = 8;
const DIGITS = 7;
const TAKEN_LIFETIME_MS = 24 * 60 * 60_000;

const environmentOf = (pid: number): Environment =>
  Object.fromEntries([...procText(pid, "environ").matchAll(/([^\0=]+)=([^\0]*)\0/g)].map((match) => match.slice(1)));

async function runFor(pid: number, name: string, parent: ScriptParent): Promise<Wrapped> {
  let taken: string | undefined;
  try {
    const ticket = redeemTicket(name);
    if (ticket.isTaken) throw new Error("this command has already run.");
    taken = issueTicket({ ...ticket, isTaken: true }, TAKEN_LIFETIME_MS);
    parent.send(`sp_ticket=${shellQuote(taken)}`);
    return await runTicket(ticket, { parent, env: environmentOf(pid), cwd: () => readlinkSync(`/proc/${pid}/cwd`) });
  } catch (error) {
    parent.say(`sallyport: ${messageOf(error)}\n`);
    return { exitCode: REFUSED };
  } finally {
    if (taken !== undefined) withdrawTicket(taken);
  }
}

export class Seats {
  private readonly pipes: Pipes;
  private free = -1;
  private isClosed = false;

  /** `during` is given each script's work. */
  constructor(
    private readonly directory: string,
    private readonly during: (work: Promise<void>) => void,
  ) {
    this.pipes = new Pipes(directory);
  }

  open(): void {
    try {
      const reader = this.pipes.open("read");
      this.free = anotherWriter(reader);
      for (let count = 0; count < SEATS; count++) this.offer();
      replaceFile(`${this.directory}/seats`, `${process.pid} ${openSync(this.directory, "r")} ${reader}\n`);
    } catch {
      // Where no pipe can be made, the scripts start Node.
    }
  }

  /** Scripts that come from now on start Node. */
  close(): void {
    this.isClosed = true;
  }

  private offer(): void {
    const [up, down] = [this.pipes.open("read"), this.pipes.open("write")];
    const [answers, steps] = [socketOn(up, "read"), socketOn(down, "write")];
    const lines = createInterface(answers)[Symbol.asyncIterator]();
    writeSync(this.free, [up, down].map((fd) => String(fd).padStart(DIGITS, "0")).join(""));
    void lines.next().then(({ value = "" }) => {
      // Whatever goes wrong, the script is left to go on with Node.
      const work = this.serve(value, lines, steps).catch(() => undefined);
      this.during(work.finally(() => steps.end(() => answers.destroy())));
      nextTurn()
        .then(() => this.offer())
        .catch(() => undefined);
    });
  }

  private async serve(greeting: string, lines: AsyncIterator<string>, steps: Socket): Promise<void> {
    const [, number, name] = /^(\d+) (.+)$/s.exec(greeting) ?? [];
    const pid = Number(number);
    if (name === undefined || this.isClosed || !canRelay(pid)) return;
    const parent = new ScriptParent(pid, lines, steps, this.pipes);
    await parent.finish(await runFor(pid, name, parent));
  }
}
