// `npm run bench [-- NAME...]`: every figure is a ratio or a rate within this one run.
import { cpus } from "node:os";

const SUITES = ["hook", "batch", "scale", "resident", "sandbox", "daemon"];
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !SUITES.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Use ${SUITES.join(", ")}.`);

console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} cores (${cpus()[0]?.model})`);
for (const suite of asked.length > 0 ? asked : SUITES) {
  console.log(`\n${suite}`);
  try {
    const { measure } = await import(`./${suite}.mjs`);
    for (const { name, value, target } of await measure()) {
      console.log(`  ${name.padEnd(68)} ${String(value).padEnd(12)}${target ? ` target: ${target}` : ""}`.trimEnd());
    }
  } catch (error) {
    console.log(`  not measured: ${error.message}`);
    process.exitCode = 1;
  }
}
