// A thread that helps `check --batch` with a large input.
import { parentPort, workerData } from "node:worker_threads";
import { loadBatchJudge, stopOptimising } from "./batch-bundle.js";
import type { Job } from "./batch-lines.js";

const judging = loadBatchJudge()(workerData);
stopOptimising();
parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await (await judging)(job)));
