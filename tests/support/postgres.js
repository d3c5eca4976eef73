import { execFile } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);
const DEBIAN = "/usr/lib/postgresql";

/** Debian keeps the server's programs off the PATH. */
export const program = (name) => (existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).at(-1), "bin", name) : name);

/** PostgreSQL refuses to run as root. */
async function serverUser() {
  if (process.getuid() !== 0) return {};
  const idOf = async (flag) => Number((await run("id", [flag, "postgres"])).stdout);
  return { uid: await idOf("-u"), gid: await idOf("-g") };
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts a cluster of its own in a scratch directory, on a free loopback port. */
export async function startPostgres() {
  const root = mkdtempSync(join(tmpdir(), "sallyport-postgres-"));
  const user = await serverUser();
  if (user.uid !== undefined) chownSync(root, user.uid, user.gid);
  const data = join(root, "data");
  const port = await freePort();
  const admin = (name, ...args) => run(program(name), args, { ...user, cwd: root, env: { PATH: process.env.PATH } });
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''`;
  const start = () => admin("pg_ctl", "start", "-D", data, "-l", join(root, "log"), "-o", settings);
  // Without a checkpoint, as in a crash: the next start recovers from the write-ahead log.
  const crash = () => admin("pg_ctl", "stop", "-D", data, "-m", "immediate");

  await admin("initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  await start();
  let databases = 0;
  return {
    start,
    crash,
    /** Resolves to the URL of a new, empty database. */
    async createDatabase() {
      const name = `test${++databases}`;
      await admin("createdb", "-h", "127.0.0.1", "-p", String(port), "-U", "postgres", name);
      return `postgres://postgres@127.0.0.1:${port}/${name}`;
    },
    remove: () => crash().finally(() => rmSync(root, { recursive: true, force: true })),
  };
}
