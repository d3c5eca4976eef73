// Fails where an import points the wrong way, or where modules form a cycle.
import { cruise } from "dependency-cruiser";

/** A folder imports from its own row and the rows above it. */
const LEVELS = [
  ["model"],
  ["platform"],
  ["policy", "programs"],
  ["analysis"],
  ["store", "ledger", "sandbox", "undo"],
  ["gate"],
  ["discovery"],
  ["library", "hosts", "mcp", "daemon", "team"],
  ["hook", "setup", "tuning"],
  ["cli", "inbox"],
];

const within = (folders) => `^src/(${folders.join("|")})/`;
const rule = (name, from, to) => ({ name, severity: "error", from: { path: from }, to });

const forbidden = [
  ...LEVELS.slice(0, -1).map((level, index) =>
    rule("points-down", within(level), { path: within(LEVELS.slice(index + 1).flat()) }),
  ),
  rule("cycle", "^src/", { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } }),
];

const { output } = await cruise(["src"], {
  validate: true,
  ruleSet: { forbidden },
  includeOnly: "^src/",
  tsPreCompilationDeps: true,
});
const problems = output.summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} -> ${to}`);
for (const { source } of output.modules) {
  const [, folder] = /^src\/([^/]+)\//.exec(source) ?? [];
  if (folder && !LEVELS.flat().includes(folder)) problems.push(`${source} is in a folder that has no level`);
}
// With a TypeScript that it cannot read, dependency-cruiser sees nothing and reports no fault.
if (output.summary.totalDependenciesCruised < 100) problems.push("almost no imports were seen");

console.log(problems.join("\n") || `${output.summary.totalCruised} modules, all imports point the right way`);
process.exitCode = problems.length > 0 ? 1 : 0;
