// The kernel can protect only what exists, so an absent protected name is held by an empty directory, which git ignores.
import { mkdirSync, rmdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { ancestorsOf, entryAt, namesIn } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import type { Profile } from "../../policy/profile.js";
import type { Holds, Release } from "./holds.js";

/** The sticky bit marks a placeholder, so that one left by a crash is known and removed by the next run. */
const PLACEHOLDER_MODE = 0o1755;
const STICKY = 0o1000;

/** What a running agent or shell would pick up at once. Other protected names are checked after the run. */
const ALWAYS = ["sallyport.yaml", ".mcp.json", ".envrc", ".claude"];

/** By the directory in home that shows the agent to be in use. */
const BY_AGENT: Readonly<Record<string, readonly string[]>> = {
  ".codex": [".codex"],
  ".config/opencode": [".opencode", "opencode.json", "opencode.jsonc"],
  ".cursor": [".cursor"],
  ".gemini": [".gemini"],
};

export interface Held {
  readonly paths: readonly string[];
  readonly releases: readonly Release[];
}

function removeIfEmpty(directory: string): void {
  try {
    rmdirSync(directory);
  } catch {
    // The user has put something there, or has removed it.
  }
}

export const isPlaceholder = (path: string): boolean => {
  const stats = entryAt(path);
  return stats?.isDirectory() === true && (stats.mode & STICKY) !== 0;
};

function tryMaking(make: () => void): boolean {
  try {
    make();
    return true;
  } catch {
    // It exists by now, or contained code could not make it either.
    return false;
  }
}

/** The names at the top of each checkout that are to be read-only, whole. Those that are absent are made. */
export function holdProtectedNames(profile: Profile, roots: readonly string[], holds: Holds): Held {
  const { site, granted } = profile;
  const inUse = Object.entries(BY_AGENT).flatMap(([home, names]) => (entryAt(`${site.home}/${home}`) ? names : []));
  // Tools that start a project insist on an empty directory.
  const writable = roots.filter((root) => profile.accessTo(root) === "write" && namesIn(root).length > 0);
  const paths = writable
    .flatMap((root) => [...ALWAYS, ...inUse].map((name) => `${root}/${name}`))
    .filter((path) => !granted.some((effect) => effect.kind === "write" && isWithin(effect.path, path)));
  // A job that is still running may be holding the very name that has now been approved.
  for (const { path } of granted.filter(({ kind, path }) => kind === "write" && holds.has(path))) removeIfEmpty(path);
  for (const path of paths) if (!entryAt(path)) tryMaking(() => mkdirSync(path, PLACEHOLDER_MODE));
  const releases = paths.filter(isPlaceholder).map((path) => holds.take(path, () => removeIfEmpty(path)));
  return { paths, releases };
}

/** Gives a mount point to each absent path that may be written although its directory may not. Unused ones go again. */
export function makeWritable(profile: Profile, paths: ReadonlyMap<string, "file" | "directory">): Release[] {
  const releases: Release[] = [];
  for (const [path, kind] of paths) {
    const absent = [path, ...ancestorsOf(path)].filter((each) => !entryAt(each));
    const parent = ancestorsOf(path)[absent.length - 1];
    if (parent === undefined || profile.accessTo(path) !== "write") continue;
    const isInOwnTemp = profile.hasOwnTemp && profile.site.tempDirs.includes(parent);
    if (!isInOwnTemp && profile.accessTo(parent) === "write") continue;
    const directories = kind === "file" ? absent.slice(1) : absent;
    const isMade = tryMaking(() => {
      for (const directory of directories.toReversed()) mkdirSync(directory);
      if (kind !== "file") return;
      writeFileSync(path, "", { flag: "wx" });
      // The date tells a file that was never touched from one that was left empty.
      utimesSync(path, 0, 0);
    });
    if (!isMade) continue;
    releases.push(() => {
      const stats = entryAt(path);
      if (kind === "file" && stats?.size === 0 && stats.mtimeMs === 0) rmSync(path, { force: true });
      if (!isWantedEmpty(profile, path)) directories.forEach(removeIfEmpty);
    });
  }
  return releases;
}

const isWantedEmpty = ({ granted }: Profile, path: string): boolean =>
  granted.some((effect) => effect.path === path && effect.command?.words[0] === "mkdir");
