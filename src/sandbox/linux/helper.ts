// The long-lived process behind a repository's sandboxes. The first contained command starts it, and it leaves when idle.
import { closeSync, existsSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { nameFor, namesIn } from "../../platform/files.js";
import { Channel, socketIn } from "../channel.js";
import { Seats } from "./seats/seats.js";
import { Warden } from "./warden.js";

/** Closing it tells the process that started this one to connect. */
const READY_FD = 3;
const CHECK_MS = 250;
const CLOSING_MS = 3000;

const listen = (server: Server, path: string): Promise<boolean> =>
  new Promise((resolve) => server.on("error", () => resolve(false)).listen(path, () => resolve(true)));

function emptyOut(directory: string): void {
  for (const name of namesIn(directory)) {
    try {
      rmSync(`${directory}/${name}`, { recursive: true, force: true });
    } catch {
      // Contained code can leave what its owner may not delete, and that must not stop the next helper.
    }
  }
}

export async function serve(directory: string): Promise<void> {
  // An abstract socket is a lock that the kernel frees however its owner ends.
  const lock = createServer((socket) => socket.destroy());
  if (!(await listen(lock, `\0sallyport-${process.getuid?.()}-${nameFor(directory)}`))) return;
  emptyOut(directory);
  const warden = new Warden(directory);
  let serving = 0;
  let usedAtMs = Date.now();
  let deadlineMs = Infinity;
  async function during(work: Promise<void>): Promise<void> {
    serving += 1;
    await work;
    serving -= 1;
    usedAtMs = Date.now();
  }
  const server = createServer((socket) => during(warden.serve(new Channel(socket))));
  if (!(await listen(server, socketIn(directory).path))) process.exit(1);
  const seats = new Seats(directory, during);
  seats.open();
  closeSync(READY_FD);

  const close = (): void => {
    deadlineMs = Math.min(deadlineMs, Date.now() + CLOSING_MS);
    seats.close();
    warden.close();
  };
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, close);
  setInterval(() => {
    const idleMs = warden.keepHouse() ?? Infinity;
    if (!existsSync(`${directory}/socket`)) close();
    const isDone = serving === 0 && (Date.now() - usedAtMs > idleMs || deadlineMs !== Infinity);
    if (!isDone && Date.now() < deadlineMs) return;
    emptyOut(directory);
    process.exit();
  }, CHECK_MS);
}
