// A repository whose files undo cannot read the meaning of goes back whole, or not at all.
import { remembered } from "../../model/memory.js";
import { innermost } from "../../platform/files.js";
import { nameOf, parentOf } from "../../platform/paths.js";
import { type Change, stateOfValue, type Value } from "./change.js";
import type { Repair } from "./repair.js";

/** Those of jj, Mercurial, Sapling and Subversion, and a bare one of git's. */
const REPOSITORY = /^.*?\/(?:\.(?:jj|hg|sl|svn)|[^/]+\.git)(?=\/)/s;

export interface Circumstances {
  /** As bytes. */
  readonly workspaces: readonly string[];
  /** Oldest first. */
  readonly changes: readonly Change[];
  readonly force: boolean;
  nowAt(path: string): Value;
}

function namedAround(workspaces: readonly string[], path: string): string | undefined {
  const workspace = innermost(workspaces, path);
  const name = workspace && REPOSITORY.exec(path.slice(workspace.length))?.[0];
  return name && workspace + name;
}

/** The git directories that were made or removed whole. Those that were there throughout are read by their meaning. */
function wholeGitDirs(changes: readonly Change[]): string[] {
  const paths = new Set(changes.map(({ path }) => path));
  return [...paths].filter((path) => nameOf(path) === "HEAD" && paths.has(`${parentOf(path)}/objects`)).map(parentOf);
}

/** Later work in a repository builds on the files that a command has added to it, so not even `force` removes those. */
export function holdRepositories(
  repairs: Map<string, Repair>,
  { workspaces, changes, force, nowAt }: Circumstances,
): void {
  const lastChanges = new Map<string, Map<string, Change>>();
  const files = changes.filter(({ git }) => !git);
  const gitDirs = wholeGitDirs(files);
  for (const change of files) {
    const root = namedAround(workspaces, change.path) ?? innermost(gitDirs, parentOf(change.path));
    if (root) remembered(lastChanges, root, () => new Map()).set(change.path, change);
  }
  // A mere look at a repository rewrites git's index.
  const isOvertaken = ({ path, after }: Change): boolean =>
    nameOf(path) !== "index" && after !== "unseen" && stateOfValue(after) !== stateOfValue(nowAt(path));

  for (const [root, last] of lastChanges) {
    if (![...last.values()].some(isOvertaken)) continue;
    const own = [...last.keys()].flatMap((path) => repairs.get(path) ?? []);
    const held = own.filter(({ action }) => !force || action === "remove");
    for (const { path } of held) repairs.delete(path);
    if (force || held.every(({ action }) => action === "leave")) continue;
    const now = nowAt(root);
    const why = "the repository has been used since";
    repairs.set(root, { path: root, action: "keep", target: now, made: now, now, why, isDisputed: true });
  }
}
