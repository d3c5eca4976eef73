import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Caller } from "../gate/situation.js";
import { builtFile } from "../model/install.js";
import { arrivals } from "./arrivals.js";
import type { batchJudge, Job, Share } from "./batch-lines.js";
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
  for (const flag of process.env.XF?.split(" ") ?? []) setFlagsFromString(flag);
  const caller = { ...given, env: { ...given.env } };
  const bundle = builtFile("batch.cjs");
  const workers: Worker[] = [];
  let judge: Awaited<ReturnType<typeof batchJudge>> | undefined;
  for await (const arrived of arrivals(process.stdin)) {
    const lines = arrived.filter((line) => line.trim() !== "");
    const helpers = Math.max(
      0,
      Math.min(MAX_THREADS, availableParallelism(), Math.floor(lines.length / LINES_FOR_A_THREAD)) - 1,
    );
    while (workers.length < helpers) workers.push(new Worker(bundle, { workerData: caller }));
    const job = { lines, taken: new Int32Array(new SharedArrayBuffer(4)) };
    const helped = workers.slice(0, helpers).map((worker) => shareOf(worker, job));
    // Loaded only now, so that the other threads start meanwhile.
    judge ??= await (createRequire(bundle)(bundle) as { batchJudge: typeof batchJudge }).batchJudge(caller);
    const shares = await Promise.all([judge(job), ...helped]);
    for (const [, verdicts] of shares.flat().sort(([a], [b]) => a - b)) await print(verdicts);
  }
  for (const worker of workers) worker.unref();
}
