// The entry of `sallyport hook`: standard input in, one answer out, within a deadline.
import { writeSync } from "node:fs";
import { Keeper } from "../gate/keeper.js";
import { systemCode } from "../model/errors.js";
import { Deadline } from "../platform/deadline.js";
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

async function main(): Promise<HookAnswer> {
  const cwd = process.cwd();
  const deadline = new Deadline(parseHookOptions(args, cwd).deadlineMs, process.uptime() * 1000);
  const payload = await deadline.race(readPayload());
  return answerHook({ args, payload, deadline, env: process.env, cwd, pid: process.pid }, Keeper.open);
}

process.on("uncaughtException", fail);
main().then(finish, fail);
