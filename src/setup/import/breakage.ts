import type { Scope } from "../../model/policy.js";
import type { Site } from "../../model/site.js";
import { meetsPath } from "../../policy/match-path.js";
import { CACHE_DIRS, shortPath, TOOLCHAIN_DIRS } from "../../policy/places.js";

const BUILT = ["node_modules", ".venv", "venv", "dist", "build", "target", ".next"];
const MANIFESTS = [
  "package.json",
  "package-lock.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "Cargo.lock",
  "go.sum",
  "uv.lock",
];

/**
 * A host applies a file rule to its own tools. Here it also holds for the code that the agent runs. This names a place
 * that installs, builds or tests need, and that the rule would keep from them.
 */
export function neededByCode(site: Site, scope: Scope): string | undefined {
  if (scope.action !== "read_file" && scope.action !== "write_file") return undefined;
  const under = (base: string, names: readonly string[]): string[] => names.map((name) => `${base}/${name}`);
  const written = [...under(site.home, CACHE_DIRS), ...under(site.root, BUILT), "/tmp"];
  const reads = scope.action === "read_file";
  const directories = reads ? [...written, ...under(site.home, TOOLCHAIN_DIRS), "/usr/bin", "/usr/lib"] : written;
  const place =
    directories.find((directory) => meetsPath(site, scope, `${directory}/any`)) ??
    (reads ? under(site.root, MANIFESTS).find((file) => meetsPath(site, scope, file)) : undefined);
  return place && shortPath(site, place);
}
