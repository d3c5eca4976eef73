// Undoes what the kernel could not stop: a protected file under a name that did not exist when the run began.
import { chmodSync, copyFileSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { harmInEnvFile } from "../../analysis/files/host-env.js";
import { systemPath } from "../../platform/bytes.js";
import { ancestorsOf, entriesIn, entryAt, linkAt, namesIn, realPathOf } from "../../platform/files.js";
import type { Profile } from "../../policy/profile.js";
import { harmfulIn, isPlainGitEntry } from "./git-control.js";
import type { Search } from "./search.js";
import { type Found, holdsProtectedNames, type Landmark } from "./survey.js";

const OWNER_ALL = 0o700;
const MAX_ROUNDS = 32;

/** What was there before the run. */
export interface Baseline {
  readonly search: Search;
  readonly known: Set<string>;
  /** No mount can hold a symbolic link in place, so guarded ones are compared with this. */
  readonly links: ReadonlyMap<string, string>;
  /** Guarded paths that no survey covers, that were absent, and could be made. */
  readonly absent: readonly string[];
}

/** Contained code may have taken away the owner's own permissions, to keep a file out of sight or in place. */
function unlock(directory: string): void {
  const stats = entryAt(directory);
  if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) return;
  if ((stats.mode & OWNER_ALL) !== OWNER_ALL) chmodSync(systemPath(directory), stats.mode | OWNER_ALL);
}

function newLandmarks({ search, known }: Baseline, couldWrite: (path: string) => boolean): Found {
  for (let round = 0; ; round++) {
    const { landmarks, isComplete } = search.inWorkspace();
    const found = landmarks.filter(({ path }) => !known.has(path) && couldWrite(path));
    const opaque = found.filter(({ kind }) => kind === "opaque");
    if (opaque.length === 0 || round === MAX_ROUNDS)
      return { landmarks: found, isComplete: isComplete && opaque.length === 0 };
    for (const { path } of opaque) unlock(path);
  }
}

const isEmptyDirectory = (path: string): boolean => entryAt(path)?.isDirectory() === true && namesIn(path).length === 0;

function offendersAt({ path, kind }: Landmark, baseline: Baseline, profile: Profile): string[] {
  const isGranted = (wanted: string): boolean =>
    profile.granted.some((effect) => effect.kind === "write" && effect.path === wanted);
  if (harmInEnvFile(profile.site, path) && !profile.isApproved(path)) return [path];
  if (isGranted(path) || kind === "socket" || kind === "opaque") return [];
  unlock(path);
  if (kind === "git") return isPlainGitEntry(path, baseline.search.roots) ? [] : [path];
  if (kind === "git-control") return harmfulIn(path).filter((each) => !isGranted(each));
  // The record of a new worktree counts for nothing unless the worktree points back at it.
  if (/\/\.git\/worktrees\/[^/]+\/gitdir$/.test(path) || isEmptyDirectory(path)) return [];
  return profile.mayCreate(path) && !(kind === "link" && holdsProtectedNames(path)) ? [] : [path];
}

/** The new landmarks, and the paths that the run made or changed and was not allowed to. */
export function findOffenders(
  baseline: Baseline,
  profile: Profile,
  couldWrite: (path: string) => boolean,
): Found & { offenders: string[] } {
  const found = newLandmarks(baseline, couldWrite);
  const created = found.landmarks.flatMap((landmark) => offendersAt(landmark, baseline, profile));
  const appeared = baseline.absent.filter((path) => entryAt(path) && !isEmptyDirectory(path));
  const throughLinks = appeared.map((path) => ancestorsOf(path).findLast((each) => linkAt(each) !== undefined) ?? path);
  const replaced = [...baseline.links].filter(([path, target]) => linkAt(path) !== target).map(([path]) => path);
  return { ...found, offenders: [...new Set([...created, ...[...throughLinks, ...replaced].filter(couldWrite)])] };
}

/** As `cpSync`, which cannot take a name that is not UTF-8. */
function copyTree(source: string, target: string): void {
  const stats = entryAt(source);
  if (stats?.isSymbolicLink()) symlinkSync(systemPath(linkAt(source) ?? ""), systemPath(target));
  else if (stats?.isFile()) copyFileSync(systemPath(source), systemPath(target));
  else {
    const entries = entriesIn(source);
    if (!stats || !entries) throw new Error(`${source} cannot be copied`);
    mkdirSync(systemPath(target), { recursive: true });
    for (const { name } of entries) copyTree(`${source}/${name}`, `${target}/${name}`);
    chmodSync(systemPath(target), stats.mode);
  }
}

function move(source: string, target: string): void {
  mkdirSync(systemPath(dirname(target)), { recursive: true, mode: 0o700 });
  try {
    renameSync(systemPath(source), systemPath(target));
  } catch {
    // Another disk. The name goes first, so that the file is harmless even if it cannot be copied.
    const renamed = `${source}.set-aside`;
    rmSync(systemPath(renamed), { recursive: true, force: true });
    renameSync(systemPath(source), systemPath(renamed));
    copyTree(renamed, target);
    rmSync(systemPath(renamed), { recursive: true });
  }
}

/** Moves the path below `store` and deletes nothing, since the user may have made it. False where nothing was there. */
export function setAside(path: string, baseline: Baseline, store: string): boolean {
  if (realPathOf(dirname(path)) !== dirname(path)) return false;
  unlock(dirname(path));
  const isThere = entryAt(path) !== undefined;
  if (isThere) move(path, store + path);
  const target = baseline.links.get(path);
  if (target !== undefined) symlinkSync(systemPath(target), systemPath(path));
  return isThere;
}
