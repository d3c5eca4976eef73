import { basename, dirname, join, relative } from "node:path";
import type { Effect } from "../../model/effect.js";
import { isWithin } from "../../platform/paths.js";
import { liesInGitDirectory } from "../../policy/git-directory.js";
import { shortPath, zoneOf } from "../../policy/places.js";
import { isGenerated, isLeftover } from "../files/generated.js";
import { nodeOnDisk } from "../files/snapshot.js";
import type { Entry } from "../files/walk.js";
import { type Git, linesOf, literal } from "./client.js";
import type { Unsaved, Work } from "./work.js";

/** What a walk found of the things that a delete takes from below its root. */
export interface Doomed {
  readonly entries: readonly Entry[];
  readonly isComplete: boolean;
  /** Everything below the root goes, and not only what a filter picked. */
  readonly isWhole: boolean;
}

const UNSEEN: Doomed = { entries: [], isComplete: false, isWhole: true };

/** The discards of deleting in a tree: none for what is committed, in temp, or made again by a build. */
export function lostByDeleting(work: Work, root: string, doomed: Doomed, moves = work.moves): Effect[] {
  const { site } = work;
  if (isWithin(site.home, root) || (moves.length > 0 && !work.spendTurn())) return work.discard(undefined, root);
  // What the line moved into the tree is judged where it is now.
  const carried = moves.flatMap(({ from, to }, index) => {
    if (!isWithin(to, root) && !isWithin(root, to)) return [];
    const source = isWithin(to, root) ? from : join(from, relative(to, root));
    return lostByDeleting(work, source, UNSEEN, moves.slice(0, index));
  });
  const holdsWorkspace = site.workspaces.some((workspace) => isWithin(workspace, root));
  if (isScratch(work, root) && !holdsWorkspace) return carried;
  const nested = doomed.entries.filter(({ path }) => basename(path) === ".git").map(({ path }) => dirname(path));
  const inner = nested.filter((path) => path !== root && !isScratch(work, path) && !isOutput(work, path));
  return [
    ...carried,
    ...(isScratch(work, root) ? [] : lostInTree(work, root, doomed, inner)),
    ...inner.flatMap((path) => lostInTree(work, path, { ...doomed, isWhole: true }, [])),
    ...(isScratch(work, root) && !doomed.isComplete ? work.discard(undefined, root) : []),
  ];
}

const isScratch = ({ site }: Work, path: string): boolean => ["temp", "agent-scratch"].includes(zoneOf(site, path));

/** Builds clone their dependencies into their own directories. */
const isOutput = ({ site }: Work, path: string): boolean =>
  /\/(?:_deps|\.build\/checkouts)\//.test(path) || isGenerated(`${relative(site.root, path)}/`, "untracked");

/** Nobody has named a file that a glob picks, so it is weighed like one in a tree. */
export function lostByGlob(work: Work, path: string): Effect[] {
  const moves = work.moves.filter(({ to }) => isWithin(path, to));
  const entries = [{ path, real: [path], kind: "file" } as const];
  return lostByDeleting(work, dirname(path), { entries, isComplete: true, isWhole: false }, moves);
}

function lostInTree(work: Work, root: string, doomed: Doomed, nested: readonly string[]): Effect[] {
  if (nodeOnDisk(root).kind === "missing") return [];
  const git = work.gitAround(root);
  const inside = doomed.entries.filter(({ kind, path }) => kind !== "directory" && isWithin(path, root));
  // Whoever picks files by such an ending means to be rid of them.
  const files = inside.map(({ path }) => path).filter((path) => doomed.isWhole || !isLeftover(basename(path)));
  if (!git) return lostOutsideRepository(work, root, doomed, files);
  const { gitDir, commonDir } = git.checkout;
  const takesHistory = doomed.isWhole
    ? isWithin(commonDir, root) || ["objects", "refs"].some((part) => isWithin(root, join(commonDir, part)))
    : files.some((path) => liesInGitDirectory(work.site, commonDir, path) && !path.endsWith(".lock"));
  const history = takesHistory ? lostHistory(work, git) : [];
  if (isWithin(root, gitDir) || (!doomed.isWhole && doomed.isComplete && files.length === 0)) return history;
  const unsaved = unsavedBelow(work, git, root)?.filter(({ path }) => !nested.includes(path));
  const picked = new Set(files);
  const lost = unsaved?.flatMap((each) => {
    if (!doomed.isComplete) return [each.path];
    if (!each.isDirectory) return doomed.isWhole || picked.has(each.path) ? [each.path] : [];
    return files.filter(
      (path) => isWithin(path, each.path) && !isMadeAgain(git, { ...each, path, isDirectory: false }),
    );
  });
  const written = editedByLine(work, git, root).filter((path) => doomed.isWhole || picked.has(path));
  return [...work.discard(lost && [...lost, ...written], root), ...history];
}

function lostOutsideRepository(work: Work, root: string, doomed: Doomed, files: readonly string[]): Effect[] {
  const base = work.site.workspaces.find((workspace) => isWithin(root, workspace)) ?? dirname(root);
  const own = files.filter(
    (path) => nodeOnDisk(path).kind !== "missing" && !isGenerated(relative(base, path), "untracked"),
  );
  const isKnown = own.length > 0 || doomed.isComplete || isGenerated(`${relative(base, root)}/`, "untracked");
  return work.discard(isKnown ? own : undefined, root);
}

/** What the line itself creates is no loss, but its edits to files that were there are. */
const editedByLine = (work: Work, git: Git, root: string): string[] =>
  work
    .changedBelow(root)
    .filter((path) => nodeOnDisk(path).kind === "file" && !isGenerated(relative(git.checkout.root, path), "ignored"))
    .filter((path) => !work.isSaved({ path, state: "edited", isDirectory: false }));

function unsavedBelow(work: Work, git: Git, root: string): Unsaved[] | undefined {
  const below = relative(git.checkout.root, root);
  const unsaved = work.status(git, below === "" ? [] : [literal(below)], "ignored");
  return unsaved?.filter((file) => !work.isSaved(file) && !isMadeAgain(git, file));
}

export function isMadeAgain(git: Git, { path, state, isDirectory }: Unsaved): boolean {
  if (state !== "ignored" && state !== "untracked") return false;
  return isGenerated(relative(git.checkout.root, path) + (isDirectory ? "/" : ""), state);
}

/** Deleting or overwriting one of git's refs or objects by hand may lose any commit. */
export function lostWithFile(work: Work, path: string): Effect[] {
  const root = /^(.*)\/\.git\/(?:objects\/|refs\/|packed-refs$)(?!.*\.lock$)/s.exec(path)?.[1];
  const git = root === undefined || isScratch(work, path) ? undefined : work.gitAround(root);
  return git && nodeOnDisk(path).kind === "file" ? lostHistory(work, git) : [];
}

/** Commits and stashes that only this repository holds. */
function lostHistory(work: Work, git: Git): Effect[] {
  const commits = linesOf(git.ask(["rev-list", "--max-count=1000", "--all", "--not", "--remotes"]));
  if (commits?.length === 0) return [];
  const files = [shortPath(work.site, git.checkout.commonDir)];
  return [{ kind: "discard", why: `${files[0]} holds commits that are on no remote`, files }];
}
