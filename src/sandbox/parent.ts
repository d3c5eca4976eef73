// The process from which a script's shell is started, and whose streams and signals the script has.
import { spawn } from "node:child_process";
import { fstatSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import type { Environment } from "../model/site.js";
import { writeAll } from "../platform/write-all.js";
import { exitCodeOf, isTerminal, pipeOf } from "./child.js";

export type OutputFd = 1 | 2;

export interface ShellPlan {
  readonly bash: string;
  readonly line: string;
  readonly cwd: string;
  /** Either empty, or the parent's own. */
  readonly env: Environment;
  /** It gets a session of its own. */
  readonly isDetached: boolean;
  readonly hasInput: boolean;
  /** Its descriptors that are pipes. Outputs that are not listed are the parent's. */
  readonly reads: readonly number[];
  readonly writes: readonly number[];
}

export interface Shell {
  readonly pid: number;
  /** As a shell gives it. It rejects if the parent dies first. */
  readonly exit: Promise<number>;
  /** The far end of one of its pipes. */
  pipe(fd: number): Socket;
  closePipes(): void;
}

export interface Parent {
  /** Its two outputs go to one place. */
  readonly isMerged: boolean;
  isTerminal(fd: number): boolean;
  startShell(plan: ShellPlan): Promise<Shell>;
  /** Settles when there is room for more. False where the reader has gone. */
  write(fd: OutputFd, bytes: Buffer): Promise<boolean>;
  /** Gives `use` a descriptor for the output, for a process that goes on writing after the command. */
  lend(fd: OutputFd, use: (descriptor: number) => void): void;
  /** Ends the error output with lines of Sallyport's own. */
  say(lines: string): void;
  /** Returns the function that stops passing them. */
  passSignals(pass: (name: NodeJS.Signals) => void): () => void;
}

export const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGWINCH"] as const;

export function isOnePlace(output: number | string, errors: number | string): boolean {
  const [first, second] = [output, errors].map((each) => (typeof each === "number" ? fstatSync(each) : statSync(each)));
  return first?.dev === second?.dev && first?.ino === second?.ino;
}

async function startShell({ bash, line, cwd, env, isDetached, hasInput, reads, writes }: ShellPlan): Promise<Shell> {
  const pipes = [...reads, ...writes];
  const stdio = Array.from({ length: Math.max(2, ...pipes) + 1 }, (_, fd) =>
    pipes.includes(fd) ? "pipe" : fd > 2 || (fd === 0 && !hasInput) ? "ignore" : fd,
  );
  const child = spawn(bash, ["--norc", "-c", line, "bash"], { cwd, env, detached: isDetached, stdio });
  const exit = exitCodeOf(child);
  if (child.pid === undefined) throw await exit.catch((error) => error);
  const pipe = (fd: number): Socket => pipeOf(child, fd);
  // Node's pipes go both ways, and one closes only once it has been read to its end.
  for (const fd of reads) pipe(fd).resume();
  const closePipes = (): void => {
    for (const fd of pipes) pipe(fd).destroy();
  };
  return { pid: child.pid, exit, pipe, closePipes };
}

export const thisProcess: Parent = {
  get isMerged() {
    return isOnePlace(1, 2);
  },
  isTerminal,
  startShell,
  write: async (fd, bytes) => writeAll(fd, bytes),
  lend: (fd, use) => use(fd),
  say: (lines) => void writeAll(2, Buffer.from(lines)),
  passSignals(pass) {
    for (const name of PASSED_SIGNALS) process.on(name, pass);
    return () => {
      for (const name of PASSED_SIGNALS) process.off(name, pass);
    };
  },
};
