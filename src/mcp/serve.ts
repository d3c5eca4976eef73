import { setTimeout as sleep } from "node:timers/promises";
import { INVALID_REQUEST } from "@modelcontextprotocol/client";
import { LIMITS } from "../model/call.js";
import { readLines } from "./lines.js";
import { readClientLine } from "./message.js";
import { McpProxy, type ProxySettings } from "./proxy.js";

/** A client that closes its end after writing, as a script does, still gets the answers that come within this time. */
const DRAIN_MS = 10_000;
const DRAIN_STEP_MS = 20;
/** A server that dies at once is gone before the client has written. Its first request should still hear why. */
const LINGER_MS = 1000;

/** Runs the proxy on this process's standard streams until either side leaves. Resolves to the exit code. */
export async function serveOnStdio(settings: Omit<ProxySettings, "output" | "warn" | "ended">): Promise<number> {
  const warn = (text: string): void => void process.stderr.write(`${text}\n`);
  let isLeaving = false;
  let finish: (code: number) => void = () => undefined;
  const finished = new Promise<number>((resolve) => {
    finish = resolve;
  });
  const ended = (text: string): void => {
    if (isLeaving) return;
    isLeaving = true;
    warn(text);
    setTimeout(finish, LINGER_MS, 1);
  };
  const proxy = new McpProxy({ ...settings, output: process.stdout, warn, ended });

  readLines(process.stdin, LIMITS.callBytes, {
    line(text) {
      for (const message of readClientLine(text)) proxy.fromClient(message);
    },
    overflow() {
      const problem = `the message is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`;
      proxy.fromClient({ kind: "fault", id: null, code: INVALID_REQUEST, problem });
    },
  });
  process.stdin.on("end", async () => {
    proxy.clientLeft();
    for (let waited = 0; proxy.isBusy && waited < DRAIN_MS; waited += DRAIN_STEP_MS) await sleep(DRAIN_STEP_MS);
    finish(isLeaving ? 1 : 0);
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => finish(0));

  const code = await finished;
  isLeaving = true;
  await proxy.close();
  await new Promise((resolve) => process.stdout.write("", resolve));
  return code;
}
