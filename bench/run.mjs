// `npm run bench [-- NAME...]`: every figure is a ratio or a rate within this one run.
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";

const SUITES = ["hook", "batch", "scale", "resident", "sandbox", "undo", "secrets", "daemon", "history"];
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !SUITES.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Use ${SUITES.join(", ")}.`);

console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} cores (${cpus()[0]?.model})`);
// Each in a process of its own, since one that an earlier suite has grown takes longer to start others.
for (const suite of asked.length > 0 ? asked : SUITES) {
  const start = performance.now();
  const { status } = spawnSync(process.execPath, [`${import.meta.dirname}/report.mjs`, suite], { stdio: "inherit" });
  console.log(`  (${Math.round((performance.now() - start) / 1000)} s)`);
  if (status !== 0) process.exitCode = 1;
}
