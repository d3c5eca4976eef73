import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../model/site.js";
import { abridge } from "../model/text.js";
import { readLines } from "./lines.js";
import { readServerLine } from "./message.js";
import type { Connect } from "./upstream.js";

const MAX_LINE_LENGTH = 128 * 1024 * 1024;
/** How long a server gets to leave after its input closes, and again after SIGTERM. */
const LEAVE_MS = 800;
/** The exit and the end of the output come in either order, and a child of the server's may hold the output open. */
const SETTLE_MS = 300;

/** Starts a server, with the proxy's own environment and standard error. */
export const overStdio =
  ([command = "", ...args]: readonly string[], cwd: string, env: Environment): Connect =>
  (listener) => {
    const child = spawn(command, args, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
    let problem: string | undefined;
    const gone = new Promise<void>((resolve) => {
      child.on("error", (error) => {
        problem = `could not be started: ${error.message}`;
        resolve();
      });
      child.on("exit", (code, signal) => {
        problem = signal ? `was killed by ${signal}` : `exited with code ${code}`;
        resolve();
      });
    });
    /** A server's last answers may still lie unread behind a slow client. */
    async function caughtUp(): Promise<void> {
      while (child.stdout.isPaused() && !child.stdout.closed) await sleep(SETTLE_MS);
    }
    const silent = new Promise((resolve) => child.stdout.on("close", resolve));
    Promise.race([gone, silent])
      .then(caughtUp)
      .then(() => Promise.race([Promise.all([gone, silent]), sleep(SETTLE_MS)]))
      .then(() => listener.ended(problem ?? "closed its output"));
    child.stdin.on("error", () => listener.rubbish("has stopped reading its input"));
    process.on("exit", () => child.kill());

    const rubbish = (text: string): void =>
      listener.rubbish(`printed something that is not JSON-RPC: ${abridge(text.slice(0, 400), 200)}`);
    readLines(child.stdout, MAX_LINE_LENGTH, {
      line(text) {
        const messages = readServerLine(text);
        if (!messages) rubbish(text);
        for (const message of messages ?? []) listener.message(message);
      },
      begun: (start) => /^[{[]/.test(start) || rubbish(start),
      overflow: () => listener.rubbish(`printed a line over the limit of ${MAX_LINE_LENGTH / 2 ** 20} MB`),
    });
    child.stdout.on("data", () => {
      const backlog = listener.backlog();
      if (!backlog) return;
      child.stdout.pause();
      void backlog.then(() => child.stdout.resume());
    });

    return {
      send: ({ text }) => child.stdin.write(`${text}\n`),
      async close() {
        child.stdin.end();
        for (const signal of ["SIGTERM", "SIGKILL"] as const) {
          await Promise.race([gone, sleep(LEAVE_MS)]);
          child.kill(signal);
        }
      },
    };
  };
