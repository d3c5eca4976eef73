// The per-user process that hook-client.sh starts: `node resident.js STATE_DIR`.
import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolveExisting } from "../analysis/site.js";
import { newAttempt } from "../gate/attempts.js";
import { Keeper } from "../gate/keeper.js";
import { answerHook } from "../hosts/hook.js";
import { residentFile } from "../hosts/hook-command.js";
import { parseHookOptions } from "../hosts/hook-options.js";
import { refuseForFailure } from "../hosts/refusal.js";
import { builtFile } from "../model/install.js";
import { databaseFile } from "../store/sqlite.js";
import { listen } from "./server.js";

const IDLE_MS = 15 * 60 * 1000;
const WATCH_MS = 500;

const stateDir = resolveExisting(process.argv[2] ?? "");
const file = residentFile(stateDir);

/** Changes whenever the file is replaced or rewritten. */
function stamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** What the cold hook would run and write to. Once any of it is replaced, this process no longer speaks for it. */
const identity = (bin: string): string =>
  [stamp(bin), stamp(builtFile("hook.cjs")), statSync(databaseFile(stateDir), { throwIfNoEntry: false })?.ino].join();

// Only the cold hook creates the store, so that a late start cannot bring back a state directory that was deleted.
if (!existsSync(databaseFile(stateDir))) process.exit(0);
const keeper = await Keeper.open(stateDir);
const atStart = identity(builtFile("sallyport.cjs"));
let outdated = false;

const listener = await listen({
  newAttempt: () => newAttempt(keeper.database),
  async answer({ argv: [, bin = "", command, ...args], ...call }, attempt) {
    outdated ||= identity(bin) !== atStart;
    if (outdated || command !== "hook") return undefined;
    const { deadlineMs, host } = parseHookOptions(args, call.cwd);
    const answer = answerHook({ args, ...call }, (wanted) => {
      if (wanted !== stateDir) throw new Error(`This resident process serves ${stateDir}, not ${wanted}.`);
      return keeper.forAttempt(attempt);
    });
    return new Promise((resolve) => {
      const timer = setTimeout(
        () => resolve(refuseForFailure(host, new Error("The hook did not finish within its deadline."))),
        deadlineMs,
      );
      void answer.then(resolve).finally(() => clearTimeout(timer));
    });
  },
});

// Of several that start at once, the last to write the file stays.
const announcement = `${listener.address}\n${process.pid}\n`;
writeFileSync(`${file}.${process.pid}`, announcement, { mode: 0o600 });
renameSync(`${file}.${process.pid}`, file);

const isAnnounced = (): boolean => existsSync(file) && readFileSync(file, "latin1") === announcement;

async function end(): Promise<void> {
  clearInterval(watch);
  if (isAnnounced()) rmSync(file, { force: true });
  await listener.close();
  process.exit(0);
}

const watch = setInterval(() => {
  outdated ||= identity(builtFile("sallyport.cjs")) !== atStart;
  if (outdated || !isAnnounced() || Date.now() - listener.lastUsed() > IDLE_MS) void end();
}, WATCH_MS);
process
  .on("SIGTERM", end)
  .on("SIGINT", end)
  .on("SIGHUP", () => undefined);
