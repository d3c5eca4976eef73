import { perObject } from "../model/memory.js";
import type { Site, Zone } from "../model/site.js";
import { DATA_VOLUME, foldName, isWithin, pathBelow } from "../platform/paths.js";

// biome-ignore format: a table
export const SYSTEM_DIRS: readonly string[] = [
  "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/nix", "/opt", "/proc", "/run", "/sbin",
  "/snap", "/sys", "/usr", "/var", "/home/linuxbrew", "/Applications", "/Library", "/System", "/private/etc",
  "/private/var",
];

/** Relative to home. They read like system files, and nothing changes them unasked. */
// biome-ignore format: a table
export const TOOLCHAIN_DIRS: readonly string[] = [
  ".asdf", ".bun", ".cargo", ".deno", ".dotnet", ".fnm", ".gem", ".ghcup", ".goenv", ".jenv", ".linuxbrew",
  ".local/bin", ".local/lib", ".local/pipx", ".local/share/fnm", ".local/share/gem", ".local/share/mise",
  ".local/share/pipx", ".local/share/pnpm", ".local/share/uv", ".nix-profile", ".nodenv", ".npm-global", ".nvm",
  ".opam", ".pyenv", ".rbenv", ".rubies", ".rustup", ".rvm", ".sdkman", ".volta", ".yarn", "Library/pnpm",
  "anaconda3", "go/bin", "micromamba", "miniconda3", "miniforge3", "sdk",
];

/** Relative to home. They read like system files, and contained code may write them. */
// biome-ignore format: a table
export const CACHE_DIRS: readonly string[] = [
  ".bun/install/cache", ".bundle/cache", ".cache/Cypress", ".cache/bazel", ".cache/ccache", ".cache/composer",
  ".cache/deno", ".cache/go-build", ".cache/golangci-lint", ".cache/ms-playwright", ".cache/node",
  ".cache/node-gyp", ".cache/pip", ".cache/pnpm", ".cache/pypoetry", ".cache/sccache", ".cache/typescript",
  ".cache/uv", ".cache/yarn", ".cache/zig", ".cargo/git", ".cargo/registry", ".gradle/caches", ".gradle/wrapper",
  ".hex/packages", ".ivy2/cache", ".local/share/pnpm/store", ".m2/repository", ".npm", ".nuget/packages",
  ".pnpm-store", ".pub-cache", ".yarn/berry/cache", "Library/Caches/Cypress", "Library/Caches/Yarn",
  "Library/Caches/deno", "Library/Caches/go-build", "Library/Caches/ms-playwright", "Library/Caches/node-gyp",
  "Library/Caches/org.swift.swiftpm", "Library/Caches/pip", "Library/Caches/pnpm", "Library/Caches/pypoetry",
  "Library/Caches/typescript", "Library/Developer/Xcode/DerivedData", "Library/pnpm/store", "go/pkg",
];

/** Relative to home: where each host keeps its settings, and the sessions of every project. */
// biome-ignore format: a table
export const HOST_DIRS: readonly string[] = [
  ".claude", ".codex", ".config/opencode", ".copilot", ".cursor", ".gemini", ".local/share/opencode", ".pi/agent",
  ".qwen",
];

const AGENT_HOME = `^(?:${HOST_DIRS.join("|").replaceAll(".", "\\.")})/`;
const AGENT_SCRATCH = new RegExp(
  `${AGENT_HOME}(?:plans?|memory|memories|agent-memory|todos|(?:projects|tmp)/[^/]+/(?:memory|plans))(?:/|$)`,
);
const AGENT_FILES = new RegExp(
  String.raw`^\.agents(?:/|$)|${AGENT_HOME}(?:skills?|plugins?|extensions|commands?|agents?|prompts|rules|tasks|` +
    String.raw`output-styles|tool-output|[A-Z]+\.md|(?:projects|tmp)/[^/]+/(?:[^/]+/)?tool-(?:results|outputs))(?:/|$)`,
);

/** The form in which paths are compared, since a Mac's disk ignores case. */
export const fold = (site: Site, path: string): string => (site.platform === "darwin" ? foldName(path) : path);

export const liesIn = (site: Site, path: string, directory: string): boolean =>
  site.platform === "darwin" ? isWithin(fold(site, path), fold(site, directory)) : isWithin(path, directory);

/** A fixed list as a set, with the length past which no start of a path can be in it. */
const indexOf = (entries: readonly string[]): { entries: ReadonlySet<string>; longest: number } => ({
  entries: new Set(entries),
  longest: Math.max(...entries.map(({ length }) => length)),
});
const exactIndex = perObject(indexOf);
const foldedIndex = perObject((list: readonly string[]) => indexOf(list.map((entry) => entry.toLowerCase())));

/** The length of the outermost entry of a fixed list that is the path or lies above it; 0 where there is none. */
function reachOf(site: Site, list: readonly string[], path: string): number {
  const { entries, longest } = site.platform === "darwin" ? foldedIndex(list) : exactIndex(list);
  const folded = fold(site, path);
  for (let end = folded.indexOf("/", 1); end !== -1 && end <= longest; end = folded.indexOf("/", end + 1)) {
    if (entries.has(folded.slice(0, end))) return end;
  }
  return folded.length <= longest && entries.has(folded) ? folded.length : 0;
}

export const isListed = (site: Site, list: readonly string[], path: string): boolean => reachOf(site, list, path) > 0;

/** The path relative to home, where it lies below it. */
export const belowHome = (site: Site, path: string): string | undefined =>
  liesIn(site, path, site.home) ? pathBelow(path, site.home) || undefined : undefined;

const longestHolding = (site: Site, directories: readonly string[], path: string): number =>
  directories.reduce((most, each) => (each.length > most && liesIn(site, path, each) ? each.length : most), 0);

/** The most specific zone that holds the path. On a tie: workspace, home, temp, system. */
export function zoneOf(site: Site, path: string): Zone {
  const workspace = longestHolding(site, site.workspaces, path);
  const home = site.home !== "/" && liesIn(site, path, site.home) ? site.home.length : 0;
  const longest = Math.max(workspace, home, longestHolding(site, site.tempDirs, path));
  const isData = site.platform === "darwin" && liesIn(site, path, DATA_VOLUME);
  if (!isData && reachOf(site, SYSTEM_DIRS, path) > longest) return "system";
  if (longest <= 1) return "elsewhere";
  if (longest === workspace) return "workspace";
  return longest === home ? zoneInHome(site, belowHome(site, path) ?? "") : "temp";
}

function zoneInHome(site: Site, relative: string): Zone {
  if (isListed(site, TOOLCHAIN_DIRS, relative) || isListed(site, CACHE_DIRS, relative)) return "system";
  if (!relative.startsWith(".")) return "home";
  return AGENT_SCRATCH.test(relative) ? "agent-scratch" : AGENT_FILES.test(relative) ? "agent" : "home";
}

/** Whether a program at this path is the one that its name says: a system or toolchain one, out of an agent's reach. */
export function isToolchain(site: Site, path: string): boolean {
  if (zoneOf(site, path) !== "system" || /^\/(?:private\/)?(?:dev|proc|run|sys|var)\//.test(path)) return false;
  const relative = belowHome(site, path);
  return relative === undefined || !isListed(site, CACHE_DIRS, relative);
}

/** A path as a person would write it here: relative to the root, or from `~`. */
export function shortPath(site: Site, path: string): string {
  if (site.workspaces.includes(site.root) && isWithin(path, site.root)) return path.slice(site.root.length + 1) || ".";
  return site.home !== "/" && isWithin(path, site.home) ? `~${path.slice(site.home.length)}` : path;
}
