import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Caller } from "../gate/situation.js";
import { builtFile } from "../platform/install.js";
import { arrivals } from "./arrivals.js";
import { loadBatchJudge, stopOptimising } from "./batch-bundle.js";
import type { batchJudge } from "./batch-lines.js";
import { print } from "./terminal.js";

/** A thread takes about as long to start as this many lines take to judge. */
const LINES_FOR_A_THREAD = 500;
const MAX_THREADS = 4;

const SLICE_LINES = 50;
const PRINTED_TOGETHER = 256;

type Judge = Awaited<ReturnType<typeof batchJudge>>;

function startThread(caller: Caller): Judge {
  const worker = new Worker(builtFile("batch-thread.cjs"), { workerData: caller });
  return async (job) => {
    worker.ref();
    worker.postMessage(job);
    const [share] = await once(worker, "message");
    worker.unref();
    return share;
  };
}

/** The verdicts of the lines, in order. Like lines are judged one after another, which a processor does far quicker. */
async function judgeTogether(lines: readonly string[], judges: readonly Judge[]): Promise<string[]> {
  const sorted = [...new Set(lines)].sort();
  const slices = Array.from({ length: Math.ceil(sorted.length / SLICE_LINES) }, (_, index) =>
    sorted.slice(index * SLICE_LINES, (index + 1) * SLICE_LINES),
  );
  const taken = new Int32Array(new SharedArrayBuffer(4 * slices.length));
  const startOf = (index: number): number => Math.floor((index * slices.length) / judges.length);
  const shares = await Promise.all(judges.map((judge, index) => judge({ slices, taken, start: startOf(index) })));
  const verdicts = new Map<string | undefined, string>();
  for (const [slice, texts] of shares.flat())
    texts.forEach((text, index) => void verdicts.set(slices[slice]?.[index], text));
  return lines.map((line) => verdicts.get(line) as string);
}

/** Prints a verdict for each line of standard input, in order. */
export async function checkBatch(given: Caller): Promise<void> {
  const caller = { ...given, env: { ...given.env } };

  const threads: Judge[] = [];
  let own: Promise<Judge> | undefined;
  const judgeHere: Judge = async (job) => {
    own ??= loadBatchJudge()(caller);
    if (threads.length === 0) stopOptimising();
    return (await own)(job);
  };
  for await (const arrived of arrivals(process.stdin)) {
    const lines = arrived.filter((line) => line.trim() !== "");
    const helpers = Math.max(
      0,
      Math.min(MAX_THREADS, availableParallelism(), Math.floor(lines.length / LINES_FOR_A_THREAD)) - 1,
    );
    while (threads.length < helpers) threads.push(startThread(caller));
    // This thread goes last, so that the others start while it loads.
    const verdicts = await judgeTogether(lines, [...threads.slice(0, helpers), judgeHere]);
    for (let at = 0; at < verdicts.length; at += PRINTED_TOGETHER)
      await print(verdicts.slice(at, at + PRINTED_TOGETHER).join("\n"));
  }
}
