import { accessSync, constants, statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../model/site.js";
import { higherRequirement, type Requirement } from "../model/tier.js";
import { known } from "../model/word.js";
import { namesIn } from "../platform/files.js";
import { searchPath } from "../platform/programs.js";
import { findSpec } from "../programs/catalog.js";
import { describeProgram } from "../programs/describe.js";
import type { Intent } from "../programs/intent.js";
import { readCommand } from "../programs/read.js";
import type { Capability, DiscoveredTool } from "./tool.js";

const RUNS: readonly Intent["kind"][] = ["run", "exec", "script", "code-from-stdin", "unknown"];

/** Each capability, the intents that show it, and what it needs. Secrets ask at every tier, so they raise none. */
const CAPABILITIES: readonly (readonly [Capability, readonly Intent["kind"][], Requirement])[] = [
  ["read files", ["list", "read", "search", "transfer", "repository"], "read-only"],
  ["write files", ["write", "delete", "own", "transfer", "repository"], "workspace-write"],
  ["read a service", ["service-read"], "read-only"],
  ["run code", RUNS, "full-access"],
  ["fetch", ["fetch"], "full-access"],
  ["send", ["send"], "full-access"],
  ["change a service", ["service-change", "repository"], "full-access"],
  ["show secrets", ["secret"], "read-only"],
];

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** An option such as ripgrep's `--pre` can start code, and that does not make the program one that runs code. */
function usualIntents(name: string, intents: readonly Intent["kind"][], specs: readonly unknown[]): Intent["kind"][] {
  const plainUse = readCommand([name, "a", "b"].map(known), specs).intents.map(({ kind }) => kind);
  const isRunner = plainUse.some((kind) => RUNS.includes(kind)) && intents.some((kind) => RUNS.includes(kind));
  return intents.filter((kind) => isRunner || !RUNS.includes(kind));
}

function describe(name: string, source: string, specs: readonly unknown[]): DiscoveredTool {
  const description = describeProgram(name, specs);
  const intents = description ? usualIntents(name, description.intents, specs) : RUNS;
  const found = CAPABILITIES.filter(([, kinds]) => kinds.some((kind) => intents.includes(kind)));
  const offers = Object.keys(findSpec(name, specs)?.commands ?? {})
    .flatMap((names) => names.split(/, */).map((spellings) => spellings.split(" ")[0] ?? ""))
    .filter((each) => /^[a-z][\w-]+$/.test(each));
  return {
    kind: "program",
    name,
    summary: description?.summary ?? "",
    can: found.map(([capability]) => capability),
    tier: found.map(([, , tier]) => tier).reduce(higherRequirement, "read-only"),
    source,
    ...(offers.length > 0 && { offers }),
  };
}

/** The programs on `PATH`, by name. Of two with one name, the shell would take the first. */
export function findPrograms(env: Environment, specs: readonly unknown[]): DiscoveredTool[] {
  const files = new Map<string, string>();
  for (const directory of new Set(searchPath(env))) {
    for (const name of namesIn(directory)) {
      if (!files.has(name) && isExecutable(join(directory, name))) files.set(name, join(directory, name));
    }
  }
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, file]) => describe(name, file, specs));
}
