// What the index and the disk show of plain pathspecs. It spares everyday commands a git process.
import { isWithin, pathFrom } from "../../platform/paths.js";
import type { Git } from "./client.js";
import { type IndexEntry, isAsStaged } from "./index-file.js";

/** Past this many, git is the quicker. */
const MAX_PATHSPECS = 32;
const MAX_FILES_TO_COMPARE = 200;

const LITERAL = ":(literal)";

export const literal = (path: string): string => `${LITERAL}${path}`;

/** No glob, no magic, no `..` that a link could turn, and no letter that a disk could spell in two ways. */
const isPlain = (text: string): boolean => /^[\w./][\w./ @+,=-]*$/.test(text) && !text.includes("..");

/** The absolute paths that pathspecs name, where all are plain and lie in the checkout, behind no link. */
function pathsNamed(git: Git, pathspecs: readonly string[], cwd: string): string[] | undefined {
  const { root } = git.checkout;
  const texts = pathspecs.map((spec) => (spec.startsWith(LITERAL) ? spec.slice(LITERAL.length) : spec));
  if (texts.length > MAX_PATHSPECS || !texts.every(isPlain)) return undefined;
  const paths = texts.length === 0 ? [root] : texts.map((text) => pathFrom(cwd, text));
  const isInside = (path: string): boolean => isWithin(path, root) && git.snapshot.isDirect(path);
  return paths.every(isInside) ? paths : undefined;
}

/** The index's entries that pathspecs reach, or undefined where git must say. No pathspec stands for everything. */
function entriesReached(git: Git, pathspecs: readonly string[], cwd: string): IndexEntry[] | undefined {
  const { root } = git.checkout;
  const names = pathsNamed(git, pathspecs, cwd)?.map((path) => path.slice(root.length + 1));
  // An entry above a pathspec is a submodule, or a file where a directory is now.
  const isReached = ({ path }: IndexEntry): boolean =>
    names?.some((name) => name === "" || isWithin(path, name) || isWithin(name, path)) === true;
  return names && git.tracked()?.filter(isReached);
}

export const reachNothingTracked = (git: Git, pathspecs: readonly string[], cwd: string): boolean =>
  entriesReached(git, pathspecs, cwd)?.length === 0;

export const reachNothing = (git: Git, pathspecs: readonly string[], cwd: string): boolean =>
  pathsNamed(git, pathspecs, cwd)?.some((path) => git.snapshot.exists(path)) === false &&
  reachNothingTracked(git, pathspecs, cwd);

/** Whether every tracked file that the pathspecs reach surely holds what the index does. */
export function reachNoEdits(git: Git, pathspecs: readonly string[], cwd: string): boolean {
  const entries = entriesReached(git, pathspecs, cwd);
  const isUnedited = (entry: IndexEntry): boolean => {
    const path = `${git.checkout.root}/${entry.path}`;
    return git.snapshot.isDirect(path) && git.snapshot.exists(path) && isAsStaged(entry, path);
  };
  return entries !== undefined && entries.length <= MAX_FILES_TO_COMPARE && entries.every(isUnedited);
}
