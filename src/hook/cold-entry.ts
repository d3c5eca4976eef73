// The entry of `sallyport hook`: standard input in, one answer out, within a deadline.
import { writeSync } from "node:fs";
import { Keeper } from "../gate/keeper.js";
import { systemCode } from "../model/errors.js";
import { Deadline } from "../platform/deadline.js";
import { answerHook, hostIn } from "./answer.js";
import { readPayload } from "./input.js";
import { parseHookOptions } from "./options.js";
import { type HookAnswer, refuseForFailure } from "./refusal.js";
import { encodeAnswer } from "./resident/wire.js";

const args = process.argv.slice(process.argv.indexOf("hook", 2) + 1 || 2);

function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
    }
  }
}

/** The store is left open: what it holds is committed, and closing it costs as much as the rest of the hook. */
function finish(answer: HookAnswer): never {
  const { stdout, stderr, exitCode } = answer;
  // The script reads both streams as one. The NUL ends whatever Node itself has printed.
  const [out, err] = args.includes("--watched") ? [`\0${encodeAnswer(answer)}`, ""] : [stdout, stderr];
  try {
    writeAll(1, out);
    writeAll(2, err);
  } catch {
    // An answer that did not arrive must not pass for "no objection".
    process.exit(2);
  }
  process.exit(exitCode);
}

const fail = (error: unknown): never => finish(refuseForFailure(hostIn(args), error));

const PARENT_CHECK_MS = 500;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

/** A host gives up on a hook by a signal, to the hook or only to the shell that started it. */
function whenHostGivesUp(shell = process.ppid): AbortSignal {
  const givenUp = new AbortController();
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(name, () => givenUp.abort());
  const parent = process.ppid;
  setInterval(() => (process.ppid !== parent || !isAlive(shell)) && givenUp.abort(), PARENT_CHECK_MS).unref();
  return givenUp.signal;
}

async function main(): Promise<HookAnswer> {
  const cwd = process.cwd();
  const { ask, deadlineMs, watched } = parseHookOptions(args, cwd);
  const deadline = new Deadline(deadlineMs, process.uptime() * 1000);
  const payload = await deadline.race(readPayload());
  const signal = ask === "inbox" ? whenHostGivesUp(watched) : undefined;
  return answerHook({ args, payload, deadline, signal, env: process.env, cwd, pid: process.pid }, Keeper.open);
}

process.on("uncaughtException", fail);
main().then(finish, fail);
