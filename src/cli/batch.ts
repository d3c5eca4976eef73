import { once } from "node:events";
import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Caller } from "../gate/situation.js";
import { builtFile } from "../model/install.js";
import { arrivals } from "./arrivals.js";
import { batchJudge, type Job, type Share } from "./batch-lines.js";
import { print } from "./terminal.js";

/** A thread takes about as long to start as this many lines take to judge. */
const LINES_FOR_A_THREAD = 500;
const MAX_THREADS = 4;

async function shareOf(worker: Worker, job: Job): Promise<Share> {
  worker.postMessage(job);
  return (await once(worker, "message"))[0];
}

/** Prints a verdict for each line of standard input, in order. */
export async function checkBatch(given: Caller): Promise<void> {
  // The work is spread over so many functions that optimising them costs more time than it saves.
  setFlagsFromString("--no-opt");
  const caller = { ...given, env: { ...given.env } };
  const judge = await batchJudge(caller);
  const workers: Worker[] = [];
  for await (const arrived of arrivals(process.stdin)) {
    const lines = arrived.filter((line) => line.trim() !== "");
    const helpers = Math.max(
      0,
      Math.min(MAX_THREADS, availableParallelism(), Math.floor(lines.length / LINES_FOR_A_THREAD)) - 1,
    );
    while (workers.length < helpers) workers.push(new Worker(builtFile("batch-worker.js"), { workerData: caller }));
    const job = { lines, taken: new Int32Array(new SharedArrayBuffer(4)) };
    const shares = await Promise.all([judge(job), ...workers.slice(0, helpers).map((worker) => shareOf(worker, job))]);
    for (const [, verdicts] of shares.flat().sort(([a], [b]) => a - b)) await print(verdicts);
  }
  await Promise.all(workers.map((worker) => worker.terminate()));
}
