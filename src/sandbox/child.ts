// What every back end needs of the bash process that it starts.
import type { ChildProcess } from "node:child_process";
import { fstatSync } from "node:fs";
import type { Socket } from "node:net";
import { constants } from "node:os";
import type { Environment } from "../model/site.js";
import { shellQuote } from "../model/text.js";
import { findSystemProgram, systemProgram } from "../platform/programs.js";
import type { Order } from "./order.js";

/** The descriptor on which a script's shell reports its last directory. */
export const DIRECTORY_FD = 9;

/** Linux refuses an argument above 128 KiB. */
const MAX_ARGUMENT_BYTES = 120_000;
/** How long to wait for the end of a stream, which a background job may hold open for ever. */
const DRAIN_MS = 400;

/** Loads node:tty only where there may be one. */
export const isTerminal = (fd: number): boolean =>
  fstatSync(fd).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(fd);

export const withDirectoryReport = (script: string): string =>
  `trap 'builtin pwd 2>/dev/null >&${DIRECTORY_FD}' EXIT; ${script}`;

/** What zsh has and bash 3.2 lacks. */
const NEWER_SYNTAX =
  /\|&|&>>|;&|\b(?:declare|typeset|local) +-[a-z]*[Aglu]|\{-?\d+\.\.-?\d+\.\.\d|\{0\d+\.\.|(?:^|\s)\{\w+\}[<>]|\[-\d+\]\}|\[\[ -v /;

/** A Mac's own bash is 3.2. Every line there is judged as zsh's too, so one that needs more is given to zsh. */
export function zshFor({ site, env, script }: Order): string | undefined {
  const isOld = site.platform === "darwin" && /^(?:\/usr)?\/bin\//.test(systemProgram("bash", env));
  return isOld && NEWER_SYNTAX.test(script) ? findSystemProgram("zsh", env) : undefined;
}

/** Bash that reads a NUL-ended script from a descriptor and becomes the shell that runs it. */
export function runScriptFrom(fd: number, script: string, zsh?: string): string {
  const run =
    Buffer.byteLength(script) < MAX_ARGUMENT_BYTES
      ? `exec ${zsh ? `${shellQuote(zsh)} -f` : '-a bash "$BASH" --norc'} -c "$__script"`
      : 'eval "unset __script; $__script"';
  return `IFS= read -r -d '' __script <&${fd} || exit 126; exec ${fd}<&-; ${run}`;
}

/** Bash that copies its input to its output, then discards the rest, so that no writer dies when the reader leaves. */
export function relay(env: Environment): string {
  const cat = shellQuote(systemProgram("cat", env));
  return `trap '' INT TERM HUP QUIT; ${cat} 2>/dev/null || exec ${cat} >/dev/null 2>&1`;
}

/** Node's pipes are sockets, which `/dev/stdout` cannot open. This puts a real pipe behind each output stream. */
export function pipeOutputs(env: Environment, closeOthers: string, isMerged: boolean): string {
  const errors = isMerged ? "2>&1" : `2> >(exec ${closeOthers} >&2 2>/dev/null; ${relay(env)})`;
  return `exec > >(exec ${closeOthers} 2>/dev/null; ${relay(env)}); exec ${errors}`;
}

/** One of the child's descriptors that was opened as a pipe. A child that leaves early is no error on it. */
export const pipeOf = (child: ChildProcess, fd: number): Socket =>
  ((child.stdio as readonly unknown[])[fd] as Socket).on("error", () => undefined);

/** The text on a stream up to `last`, or up to its end. */
export const textUntil = (stream: Socket, last: string): Promise<string> =>
  new Promise((resolve) => {
    let text = "";
    stream.setEncoding("utf8").once("close", () => resolve(text));
    stream.on("data", (more: string) => {
      text = (text + more).slice(-4096);
      if (more.includes(last)) resolve(text);
    });
  });

export const exitCodeOf = (child: ChildProcess): Promise<number> =>
  new Promise((resolve, reject) => {
    child.once("error", reject);
    child.once("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
  });

/** Passes a stream to `take`. The returned function waits for what an ended script has left in it, then closes it. */
export function follow(stream: Socket, take: (chunk: Buffer) => void): () => Promise<void> {
  stream.on("data", take);
  return () =>
    new Promise((resolve) => {
      if (stream.closed) return resolve();
      // The extra turn of the event loop reads what arrived while this process was kept waiting.
      const timer = setTimeout(() => setImmediate(() => stream.destroy()), DRAIN_MS);
      stream.once("close", () => {
        clearTimeout(timer);
        resolve();
      });
    });
}

/** The returned function gives the directory that the script's shell reported as it ended. */
export function followDirectory(stream: Socket): () => Promise<string | undefined> {
  let report = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    report = (report + text).slice(-8192);
  });
  return async () => {
    await new Promise(setImmediate);
    stream.destroy();
    return /^\/[^\0]*\n$/.test(report) ? report.slice(0, -1) : undefined;
  };
}

/** A process that has already gone is no error. */
export function signalProcess(pid: number, name: NodeJS.Signals | number): void {
  try {
    process.kill(pid, name);
  } catch {
    // Nothing is left to signal.
  }
}
