// A wrapper.sh that has taken a seat. It is sent steps of bash, each ended by NUL, and answers in lines.
import { closeSync, constants } from "node:fs";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { SallyportError } from "../../../model/errors.js";
import { shellQuote } from "../../../model/text.js";
import { procText } from "../../../platform/proc.js";
import { systemProgram } from "../../../platform/programs.js";
import { isOnePlace, type OutputFd, PASSED_SIGNALS, type Parent, type Shell, type ShellPlan } from "../../parent.js";
import { REFUSED, type Wrapped } from "../../wrapper.js";
import { anotherWriter, type Pipes, socketOn } from "./pipes.js";

/** Where the script keeps the host's outputs. */
const [OUTPUT_FD, ERRORS_FD] = [22, 23];

interface Relay {
  readonly fd: number;
  readonly socket: Socket;
  written: Promise<boolean>;
  isLent: boolean;
}

const pathOf = (fd: number): string => `/proc/${process.pid}/fd/${fd}`;

const flagsOf = (pid: number, fd: number): number =>
  Number.parseInt(/^flags:\s*(\d+)/m.exec(procText(pid, `fdinfo/${fd}`))?.[1] ?? "", 8);

/** The script copies output with `cat`, which gives up where a full output does not block. */
export const canRelay = (pid: number): boolean =>
  [OUTPUT_FD, ERRORS_FD].every((fd) => (flagsOf(pid, fd) & constants.O_NONBLOCK) === 0);

export class ScriptParent implements Parent {
  readonly isMerged: boolean;
  private readonly relays = new Map<OutputFd, Relay>();
  private readonly signals: NodeJS.Signals[] = [];
  private pass: ((name: NodeJS.Signals) => void) | undefined;
  private notes = "";

  constructor(
    pid: number,
    private readonly lines: AsyncIterator<string>,
    private readonly steps: Socket,
    private readonly pipes: Pipes,
  ) {
    this.isMerged = isOnePlace(`/proc/${pid}/fd/${OUTPUT_FD}`, `/proc/${pid}/fd/${ERRORS_FD}`);
  }

  /** The script takes no seat on a terminal. */
  isTerminal(): boolean {
    return false;
  }

  /** The newline keeps bash from taking the NUL for the rest of a character. */
  send(step: string): void {
    this.steps.write(`${step}\n\0`);
  }

  async startShell({ bash, line, cwd, env, hasInput, reads, writes }: ShellPlan): Promise<Shell> {
    const [setsid, cat] = [systemProgram("setsid", {}), systemProgram("cat", {})];
    const ends = [
      ...reads.map((fd) => ({ fd, use: "write" as const })),
      ...writes.map((fd) => ({ fd, use: "read" as const })),
    ].map((end) => ({ ...end, own: this.pipes.open(end.use) }));
    const relayed = (this.isMerged ? ([1] as const) : ([1, 2] as const)).filter((fd) => writes.includes(fd));
    const relays = relayed.flatMap((fd) => (this.relays.has(fd) ? [] : { fd, own: this.openRelay(fd) }));
    const words = [cwd, ...(Object.keys(env).length === 0 ? ["-c"] : []), setsid, bash, "--norc", "-c", line, "bash"];
    const redirections = [
      ...(hasInput ? [] : ["</dev/null"]),
      `2>&${ERRORS_FD} 3>&-`,
      ...ends.map(({ fd, use, own }) => `${fd}${use === "read" ? ">>" : "<"}${pathOf(own)}`),
    ];
    const copies = relays.map(
      ({ fd, own }) =>
        `relay ${fd} ${shellQuote(setsid)} ${shellQuote(cat)} <${pathOf(own)} ${fd === 2 ? `>&${ERRORS_FD}` : ""}`,
    );
    const start = `start ${words.map(shellQuote).join(" ")} ${redirections.join(" ")}`;
    this.send(`${start} || exit ${REFUSED}; ${[...copies, "attend"].join("; ")}`);

    const pid = await this.heard("started").catch((error) => {
      for (const { own } of ends) closeSync(own);
      throw error;
    });
    const sockets = new Map(ends.map(({ fd, use, own }) => [fd, socketOn(own, use)]));
    const closePipes = (): void => {
      for (const socket of sockets.values()) socket.destroy();
    };
    const exit = this.heard("ended");
    // As when a process dies and its descriptors close, which ends the command.
    exit.catch(closePipes);
    return { pid, exit, pipe: (fd) => sockets.get(fd) as Socket, closePipes };
  }

  /** It waits a turn after each piece, so that a flood of output does not hold up the helper's other work. */
  write(fd: OutputFd, bytes: Buffer): Promise<boolean> {
    const relay = this.relayFor(fd);
    relay.written = new Promise<boolean>((resolve) => relay.socket.write(bytes, (error) => resolve(!error))).then(
      nextTurn,
    );
    return relay.written;
  }

  lend(fd: OutputFd, use: (descriptor: number) => void): void {
    const relay = this.relayFor(fd);
    if (relay.socket.destroyed) return;
    let descriptor: number;
    try {
      descriptor = anotherWriter(relay.fd);
    } catch {
      // The host has stopped reading.
      return;
    }
    relay.isLent = true;
    try {
      use(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }

  say(lines: string): void {
    this.notes += lines;
  }

  passSignals(pass: (name: NodeJS.Signals) => void): () => void {
    this.pass = pass;
    for (const name of this.signals.splice(0)) pass(name);
    return () => {
      this.pass = undefined;
    };
  }

  /** Has the script exit, once the host has all of the output. */
  async finish({ exitCode, move = "" }: Wrapped): Promise<void> {
    const relays = [...this.relays];
    await Promise.all(relays.map(([, { written }]) => written));
    for (const [, { socket }] of relays) socket.destroy();
    const ended = relays.flatMap(([fd, { isLent }]) => (isLent ? [] : fd));
    this.send(
      `finish ${exitCode} ${shellQuote(this.notes.replaceAll("\0", ""))} ${shellQuote(move)} ${ended.join(" ")}`,
    );
  }

  private openRelay(output: OutputFd): number {
    const fd = this.pipes.open("write");
    this.relays.set(output, { fd, socket: socketOn(fd, "write"), written: Promise.resolve(true), isLent: false });
    return fd;
  }

  private relayFor(fd: OutputFd): Relay {
    return this.relays.get(this.isMerged ? 1 : fd) as Relay;
  }

  /** The number in the next such line. Signals that come before it are passed on. */
  private async heard(what: "started" | "ended"): Promise<number> {
    for (let next = await this.lines.next(); !next.done; next = await this.lines.next()) {
      const [word, value] = next.value.split(" ");
      if (word === what) return Number(value);
      const name = PASSED_SIGNALS.find((each) => each === value);
      if (name && this.pass) this.pass(name);
      else if (name) this.signals.push(name);
    }
    throw new SallyportError("sandbox-failed", "The wrapper has ended.");
  }
}
