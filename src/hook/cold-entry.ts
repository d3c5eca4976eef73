// The entry of `sallyport hook`: standard input in, one answer out, within a deadline.
import { Keeper } from "../gate/keeper.js";
import { Deadline } from "../platform/deadline.js";
import { isRunning } from "../platform/liveness.js";
import { writeAll } from "../platform/write-all.js";
import { answerHook, hostIn } from "./answer.js";
import { readPayload } from "./input.js";
import { parseHookOptions } from "./options.js";
import { type HookAnswer, refuseForFailure } from "./refusal.js";
import { encodeAnswer } from "./resident/wire.js";

const args = process.argv.slice(process.argv.indexOf("hook", 2) + 1 || 2);

/** The store is left open: what it holds is committed, and closing it costs as much as the rest of the hook. */
function finish(answer: HookAnswer): never {
  const { stdout, stderr, exitCode } = answer;
  // The script reads both streams as one. The NUL ends whatever Node itself has printed.
  const [out, err] = args.includes("--watched") ? [`\0${encodeAnswer(answer)}`, ""] : [stdout, stderr];
  const hasArrived = writeAll(1, Buffer.from(out)) && writeAll(2, Buffer.from(err));
  // An answer that did not arrive must not pass for "no objection".
  process.exit(hasArrived ? exitCode : 2);
}

const fail = (error: unknown): never => finish(refuseForFailure(hostIn(args), error));

const PARENT_CHECK_MS = 500;

/** A host gives up on a hook by a signal, to the hook or only to the shell that started it. */
function whenHostGivesUp(shell = process.ppid): AbortSignal {
  const givenUp = new AbortController();
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(name, () => givenUp.abort());
  const parent = process.ppid;
  setInterval(() => (process.ppid !== parent || !isRunning(shell)) && givenUp.abort(), PARENT_CHECK_MS).unref();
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
