// The stores of format 1: a git directory for each work tree, with a commit for each point.
import { readFileSync } from "node:fs";
import { nameFor, namesIn, textAt } from "../../platform/files.js";
import { undoDirOf } from "./store.js";

export interface FormerStore {
  readonly gitDir: string;
  readonly workTree: string;
}

export interface FormerPoint {
  /** Sorts by time. The work trees of one command share it. */
  readonly id: string;
  readonly atMs: number;
  readonly untilMs?: number;
  readonly command: string;
  readonly commit: string;
  /** Changed files that the commit does not hold. */
  readonly leftOut: readonly string[];
}

export const formerStoresIn = (stateDir: string): FormerStore[] =>
  namesIn(undoDirOf(stateDir)).flatMap((name) => {
    const gitDir = `${undoDirOf(stateDir)}/${name}`;
    const workTree = textAt(`${gitDir}/work-tree`);
    return workTree !== undefined && name === nameFor(workTree) ? [{ gitDir, workTree }] : [];
  });

/** Oldest first. */
export const formerPointsIn = ({ gitDir }: FormerStore): FormerPoint[] =>
  namesIn(`${gitDir}/points`)
    .filter((name) => !name.includes("."))
    .sort()
    .flatMap((name) => {
      try {
        return JSON.parse(readFileSync(`${gitDir}/points/${name}`, "utf8"));
      } catch {
        return [];
      }
    });
