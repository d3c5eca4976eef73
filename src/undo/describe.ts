// Repairs in words, for the command line and the inbox.
import { visible } from "../model/text.js";
import { fromBytes } from "../platform/bytes.js";
import { parentOf } from "../platform/paths.js";
import { shortPath } from "../policy/places.js";
import { gitDirHolding } from "./git-directories.js";
import { copyPathOf } from "./restoring/apply.js";
import { describeGitItem } from "./restoring/git-state.js";
import { type Action, isCarriedOut, type Repair } from "./restoring/repair.js";
import type { Workbench } from "./restoring/workbench.js";

export interface RepairLine {
  readonly action: Action;
  /** Safe to show. */
  readonly what: string;
  readonly why?: string;
  /** Where undo puts the version from before the command. */
  readonly copy?: string;
}

const ORDER: readonly Action[] = ["keep", "restore", "revert", "remove", "leave", "rebuild"];

function subjectOf({ site }: Workbench, { path, git, target, now }: Repair): string {
  if (!git) return shortPath(site, fromBytes(path)) + ((target ?? now)?.kind === "directory" ? "/" : "");
  const value = target ?? now;
  const root = fromBytes(git.gitDir).replace(/\/\.git(?:\/worktrees\/[^/]+)?$/, "");
  const where = site.checkouts.includes(root) ? "" : ` in ${shortPath(site, root)}`;
  return fromBytes(describeGitItem(git, value?.kind === "git" ? value.value : undefined)) + where;
}

/** What cannot go back comes first. A git directory is one line, and a directory goes without saying where its files are named. */
export function describeRepairs(bench: Workbench, repairs: readonly Repair[]): RepairLine[] {
  const parents = new Set(repairs.map(({ path, action }) => `${action} ${parentOf(path)}`));
  const lines = repairs.flatMap((repair): RepairLine[] => {
    const { action, path, git, why } = repair;
    const gitDir = git || !isCarriedOut(repair) ? undefined : gitDirHolding(bench.site, path);
    if (gitDir !== undefined)
      return [{ action, what: visible(`git's files in ${shortPath(bench.site, fromBytes(gitDir))}`) }];
    if (!git && action !== "revert" && isCarriedOut(repair) && parents.has(`${action} ${path}`)) return [];
    const copy = copyPathOf(bench, repair);
    return [
      {
        action,
        what: visible(subjectOf(bench, repair)),
        why: why && visible(why),
        copy: copy && visible(fromBytes(copy)),
      },
    ];
  });
  const distinct = new Map(lines.map((line) => [`${line.action} ${line.what}`, line]));
  return [...distinct.values()].sort((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
}
