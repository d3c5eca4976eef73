// A repository whose files undo cannot read the meaning of goes back whole, or not at all.
import { remembered } from "../../model/memory.js";
import { innermost } from "../../platform/files.js";
import { type Change, stateOfValue, type Value } from "./change.js";
import type { Repair } from "./plan.js";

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

function repositoryAround(workspaces: readonly string[], path: string): string | undefined {
  const workspace = innermost(workspaces, path);
  const name = workspace && REPOSITORY.exec(path.slice(workspace.length))?.[0];
  return name && workspace + name;
}

/** Later work in a repository builds on the files that a command has added to it, so not even `force` removes those. */
export function holdRepositories(
  repairs: Map<string, Repair>,
  { workspaces, changes, force, nowAt }: Circumstances,
): void {
  const lastChanges = new Map<string, Map<string, Change>>();
  for (const change of changes) {
    const root = change.git ? undefined : repositoryAround(workspaces, change.path);
    if (root) remembered(lastChanges, root, () => new Map()).set(change.path, change);
  }
  const isOvertaken = ({ path, after }: Change): boolean =>
    after !== "unseen" && stateOfValue(after) !== stateOfValue(nowAt(path));

  for (const [root, files] of lastChanges) {
    if (![...files.values()].some(isOvertaken)) continue;
    const own = [...files.keys()].flatMap((path) => repairs.get(path) ?? []);
    const held = own.filter(({ action }) => !force || action === "remove");
    for (const { path } of held) repairs.delete(path);
    if (force || held.every(({ action }) => action === "leave")) continue;
    const now = nowAt(root);
    const why = "the repository has been used since";
    repairs.set(root, { path: root, action: "keep", target: now, made: now, now, why, isDisputed: true });
  }
}
