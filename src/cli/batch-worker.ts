// A thread that helps `check --batch` with a large input.
import { parentPort, workerData } from "node:worker_threads";
import { batchJudge, type Job } from "./batch-lines.js";

const judge = await batchJudge(workerData);
parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await judge(job)));
