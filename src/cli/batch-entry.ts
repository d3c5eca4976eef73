// The bundle that judges for `check --batch`: the command loads it, and runs it as further threads for a large input.
import { parentPort, workerData } from "node:worker_threads";
import { batchJudge, type Job } from "./batch-lines.js";

export { batchJudge };

if (parentPort) {
  const judging = batchJudge(workerData);
  parentPort.on("message", async (job: Job) => parentPort?.postMessage(await (await judging)(job)));
}
