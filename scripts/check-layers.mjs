// Fails where an import points the wrong way, or where modules or folders import each other in a circle.
import { cruise } from "dependency-cruiser";

/** A folder imports from its own row and the rows above it. */
const LEVELS = [
  ["model"],
  ["platform"],
  ["policy", "programs"],
  ["analysis"],
  ["store", "ledger", "sandbox", "undo"],
  ["gate"],
  ["tuning"],
  ["library", "hosts", "mcp", "daemon", "team", "discovery"],
  ["hook", "setup"],
  ["cli", "inbox"],
];

const within = (folders) => `^src/(${folders.join("|")})/`;
const rule = (name, from, to) => ({ name, severity: "error", from: { path: from }, to });

const forbidden = [
  ...LEVELS.slice(0, -1).map((level, index) =>
    rule("points-down", within(level), { path: within(LEVELS.slice(index + 1).flat()) }),
  ),
  rule("circle", "^src/", { circular: true }),
];

const { output } = await cruise(["src"], {
  validate: true,
  ruleSet: { forbidden },
  includeOnly: "^src/",
  tsPreCompilationDeps: true,
});
const problems = output.summary.violations.map(
  ({ rule, from, to, cycle = [{ name: to }] }) =>
    `${rule.name}: ${[from, ...cycle.map(({ name }) => name)].join(" -> ")}`,
);

const folderOf = (path) => /^src\/([^/]+)\//.exec(path)?.[1];

/** For each folder, the others that it imports, each with one import as an example. */
const uses = new Map(LEVELS.flat().map((folder) => [folder, new Map()]));
for (const { source, dependencies } of output.modules) {
  const folder = folderOf(source);
  if (folder && !uses.has(folder)) problems.push(`${source} is in a folder that has no level`);
  for (const { resolved } of dependencies) {
    if (folderOf(resolved) !== folder) uses.get(folder)?.set(folderOf(resolved), `${source} -> ${resolved}`);
  }
}

/** Imports that point down are reported above, so only the folders of one row can still form a circle. */
function findCircles(row, [first, ...rest], examples = []) {
  for (const [next, example] of uses.get(rest.at(-1) ?? first)) {
    if (next === first) problems.push(`circle of folders: ${[...examples, example].join(", ")}`);
    else if (row.includes(next) && !rest.includes(next))
      findCircles(row, [first, ...rest, next], [...examples, example]);
  }
}
for (const row of LEVELS) for (const [index, folder] of row.entries()) findCircles(row.slice(index), [folder]);

// With a TypeScript that it cannot read, dependency-cruiser sees nothing and reports no fault.
if (output.summary.totalDependenciesCruised < 100) problems.push("almost no imports were seen");

console.log(problems.join("\n") || `${output.summary.totalCruised} modules, all imports point the right way`);
process.exitCode = problems.length > 0 ? 1 : 0;
