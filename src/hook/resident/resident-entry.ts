// The per-user process that hook-client.sh starts: `node resident.cjs STATE_DIR`.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolveExisting } from "../../analysis/site.js";
import { residentFile } from "../../hosts/install/hook-command.js";
import { databaseFile } from "../../store/sqlite.js";
import { listen } from "./server.js";
import { openService } from "./service.js";

const IDLE_MS = 15 * 60 * 1000;
const WATCH_MS = 500;

async function reside(stateDir: string): Promise<void> {
  const service = await openService(stateDir);
  const listener = await listen(service);

  // Of several that start at once, the last to write the file stays.
  const file = residentFile(stateDir);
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
    if (service.isOutdated() || !isAnnounced() || Date.now() - listener.lastUsed() > IDLE_MS) void end();
  }, WATCH_MS);
  process
    .on("SIGTERM", end)
    .on("SIGINT", end)
    .on("SIGHUP", () => undefined);
}

const stateDir = resolveExisting(process.argv[2] ?? "/");
// Only the cold hook creates the store, so that a late start cannot bring back a state directory that was deleted.
if (existsSync(databaseFile(stateDir))) void reside(stateDir);
