import { statSync } from "node:fs";
import { newAttempt } from "../../gate/attempts.js";
import { Keeper } from "../../gate/keeper.js";
import { headOf } from "../../ledger/ledger.js";
import { Deadline } from "../../platform/deadline.js";
import { builtFile } from "../../platform/install.js";
import { databaseFile } from "../../store/sqlite.js";
import { answerHook } from "../answer.js";
import { parseHookOptions } from "../options.js";
import type { HookAnswer } from "../refusal.js";
import type { ClientCall } from "./wire.js";

export interface Service {
  newAttempt(): string;
  /** Undefined where this process must not answer, as after an upgrade. */
  answer(call: ClientCall, attempt: string, signal: AbortSignal): Promise<HookAnswer | undefined>;
  /**
   * True after an upgrade, and once a call has missed its deadline. It looks at the disk, and `answer` goes by what it
   * last found, so ask at the start of every call.
   */
  isOutdated(): boolean;
}

const HEAD_EVERY_MS = 1000;

/** Changes whenever the file is replaced or rewritten. */
function stamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** Answers hook calls as the cold hook would, over one open store. */
export async function openService(stateDir: string): Promise<Service> {
  const keeper = await Keeper.open(stateDir);
  const ownBin = builtFile("sallyport.cjs");
  /** What the cold hook would run and write to. Once any of it is replaced, this process no longer speaks for it. */
  const identity = (bin: string): string =>
    [
      stamp(process.execPath),
      stamp(bin),
      stamp(builtFile("hook.cjs")),
      statSync(databaseFile(stateDir), { throwIfNoEntry: false })?.ino,
    ].join();
  const atStart = identity(ownBin);
  let outdated = false;
  // Any earlier length of the ledger will do, so it is read between calls, while nobody waits.
  let head = await headOf(keeper.database);
  const readHead = async (): Promise<void> => {
    head = await headOf(keeper.database).catch(() => head);
  };
  setInterval(readHead, HEAD_EVERY_MS).unref();

  return {
    newAttempt: () => newAttempt(head),
    isOutdated: () => {
      outdated ||= identity(ownBin) !== atStart;
      return outdated;
    },
    async answer({ argv: [, bin = "", command, ...args], ...call }, attempt, signal) {
      outdated ||= bin !== ownBin && identity(bin) !== atStart;
      if (outdated || command !== "hook") return undefined;
      const deadline = new Deadline(parseHookOptions(args, call.cwd).deadlineMs);
      const answer = await answerHook({ args, deadline, signal, ...call }, (wanted) => {
        if (wanted !== stateDir) throw new Error(`This resident process serves ${stateDir}, not ${wanted}.`);
        return keeper.forAttempt(attempt);
      });
      outdated ||= deadline.missed;
      setImmediate(readHead);
      return answer;
    },
  };
}
