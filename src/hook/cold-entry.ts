// The entry of `sallyport hook`: standard input in, one answer out, within a deadline.
import { writeSync } from "node:fs";
import { Script } from "node:vm";
import { Keeper } from "../gate/keeper.js";
import { systemCode } from "../model/errors.js";
import { answerHook, hostIn } from "./answer.js";
import { readPayload } from "./input.js";
import { parseHookOptions } from "./options.js";
import { type HookAnswer, refuseForFailure } from "./refusal.js";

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
function finish({ stdout, stderr, exitCode }: HookAnswer): never {
  try {
    writeAll(1, stdout);
    writeAll(2, stderr);
  } catch {
    // An answer that did not arrive must not pass for "no objection".
    process.exit(2);
  }
  process.exit(exitCode);
}

const fail = (error: unknown): never => finish(refuseForFailure(hostIn(args), error));

/**
 * No timer fires while JavaScript is busy, but `vm` can interrupt what it runs. Judging never waits on the event
 * loop, so draining the queue of promises in there brings all of it under the time limit.
 */
function runInterruptibly(work: () => void, timeoutMs: number): void {
  const drain = (process as unknown as { _tickCallback(): void })._tickCallback;
  Reflect.set(globalThis, "sallyportWork", () => {
    work();
    drain();
  });
  new Script("sallyportWork()").runInThisContext({ timeout: Math.max(1, Math.ceil(timeoutMs)) });
}

const late = (what: string, deadlineMs: number): never =>
  fail(new Error(`${what} within its deadline of ${deadlineMs / 1000} s.`));

function answer(payload: string, cwd: string, deadlineMs: number): void {
  const leftMs = (): number => deadlineMs - process.uptime() * 1000;
  const request = { args, payload, env: process.env, cwd, pid: process.pid };
  let early: HookAnswer | undefined;
  let deliver = (result: HookAnswer): void => {
    early = result;
  };
  try {
    runInterruptibly(() => void answerHook(request, Keeper.open).then((result) => deliver(result)), leftMs());
  } catch (error) {
    systemCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late("The hook did not finish", deadlineMs) : fail(error);
  }
  if (early) finish(early);
  deliver = finish;
  setTimeout(() => late("The hook did not finish", deadlineMs), leftMs());
}

function main(): void {
  const cwd = process.cwd();
  const { deadlineMs } = parseHookOptions(args, cwd);
  const payload = readPayload(() => process.uptime() * 1000 > deadlineMs);
  answer(payload ?? late("The hook's payload did not arrive", deadlineMs), cwd, deadlineMs);
}

process.on("uncaughtException", fail);
try {
  main();
} catch (error) {
  fail(error);
}
