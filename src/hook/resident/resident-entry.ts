// The per-user process that hook-client.sh starts: `node resident.cjs STATE_DIR`.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import { resolveExisting } from "../../analysis/site.js";
import { residentFile } from "../../hosts/install/hook-command.js";
import { databaseFile } from "../../store/sqlite.js";
import { listen } from "./server.js";
import { openService } from "./service.js";

const IDLE_MS = 15 * 60 * 1000;
const WATCH_MS = 500;
/** For calls under way when it ends. The client takes one that is not answered by then to the cold hook. */
const GRACE_MS = 1000;

async function reside(stateDir: string): Promise<void> {
  const service = await openService(stateDir);
  const listener = await listen(service);

  // Of several that start at once, the last to write the file stays.
  const file = residentFile(stateDir);
  const announcement = `${listener.address}\n${process.pid}\n`;
  await writeFileAtomic(file, announcement, { mode: 0o600 });
  const isAnnounced = (): boolean => existsSync(file) && readFileSync(file, "latin1") === announcement;

  async function end(): Promise<void> {
    clearInterval(watch);
    if (isAnnounced()) rmSync(file, { force: true });
    await Promise.race([listener.close(), sleep(GRACE_MS)]);
    process.exit(0);
  }

  const watch = setInterval(() => {
    if (service.isOutdated() || !isAnnounced() || Date.now() - listener.lastUsed() > IDLE_MS) void end();
  }, WATCH_MS);
  // SIGTERM and SIGINT keep their default action, since a handler could not run while a call is being judged.
  process.on("SIGHUP", () => undefined);
}

const stateDir = resolveExisting(process.argv[2] ?? "/");
// Only the cold hook creates the store, so that a late start cannot bring back a state directory that was deleted.
if (existsSync(databaseFile(stateDir))) void reside(stateDir);
