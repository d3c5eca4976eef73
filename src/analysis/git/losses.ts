import type { Effect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { shortPath } from "../../policy/places.js";
import { nodeOnDisk } from "../files/snapshot.js";
import type { RepositoryCall } from "./call.js";
import { linesOf } from "./client.js";
import { isMergedInto } from "./squashed.js";
import { ELSEWHERE } from "./steps.js";
import { MAX_NAMED_FILES, type Scope, type Unsaved } from "./work.js";

const MAX_COMMITS = 200;

/** The files under the pathspecs whose content no commit or stash will hold when this command starts. */
export function unsavedFiles(call: RepositoryCall, pathspecs: readonly string[], scope: Scope): Unsaved[] | undefined {
  const { git, work } = call;
  if (!git) return [];
  const stagings = call.steps("staged", "possibly");
  const wider = scope === "tracked" && stagings.length > 0 ? "untracked" : scope;
  const reported = work.status(git, pathspecs, wider, call.directory)?.flatMap((file): Unsaved[] => {
    if (work.isSaved(file)) return [];
    if (file.state !== "untracked") return [file];
    const added = stagings.some(({ possibly }) => possibly(file.path)) ? [{ ...file, state: "added" } as const] : [];
    return scope === "tracked" ? added : [file, ...added];
  });
  const written = writtenByLine(call, pathspecs);
  return reported && written && [...reported, ...written];
}

/** The tracked files to which earlier parts of the line may have given new content, and not saved it. */
function writtenByLine(call: RepositoryCall, pathspecs: readonly string[]): Unsaved[] | undefined {
  if (call.work.changedBelow(call.root).length === 0) return [];
  return call
    .trackedUnder(pathspecs.length > 0 ? pathspecs : [":/"])
    ?.filter((path) => call.work.mayHaveChanged(path))
    .map((path): Unsaved => ({ path, state: "edited", isDirectory: false }))
    .filter((file) => !call.work.isSaved(file));
}

/** Git's own bookkeeping for an unfinished merge or rebase. */
export const isUnderWay = ({ repository }: RepositoryCall, ...markers: string[]): boolean =>
  markers.some((marker) => nodeOnDisk(`${repository.checkout.gitDir}/${marker}`).kind !== "missing");

/**
 * The discard of the commits that only `refs` hold, once those are deleted or moved to `targets`. A ref is a full
 * name, or HEAD where that is detached. The reflog does not count as holding a commit, since it expires.
 * `tips` narrows the question to some of their history.
 */
export function lostCommits(
  call: RepositoryCall,
  refs: readonly string[],
  targets: readonly string[] = [],
  tips = refs,
): Effect[] {
  const { git } = call;
  if (!git || refs.length === 0 || tips.some((tip) => tip.startsWith("-"))) return [];
  if (refs.includes(ELSEWHERE)) return unknownLoss(call, "the commits that this line has switched to");
  const isWhole = tips === refs;
  if (isWhole && mayHoldNewCommit(call, refs)) return unknownLoss(call, "the commit that this line makes");
  const gone = [...refs, ...call.steps("deleted", "possibly").map(({ ref }) => ref)];
  const kept = call.steps("kept", "surely").filter(({ ref }) => ref === undefined || !gone.includes(ref));
  const holders = [
    ...targets.flatMap((target) => settled(call, target) ?? []),
    ...kept.map(({ revision }) => revision),
  ].filter((each) => !each.startsWith("-"));
  const others = [...[...gone, "refs/stash"].map((ref) => `--exclude=${ref}`), "--glob=refs/*"];
  // What the line has put on these refs goes with them, and they may be the last to hold what it has deleted.
  const given = call
    .steps("kept", "possibly")
    .filter(({ ref, revision }) => ref !== undefined && refs.includes(ref) && !revision.startsWith("-"));
  const atRisk = isWhole ? [...new Set([...gone, ...given.map(({ revision }) => revision)])] : tips;
  const range = ["--ignore-missing", ...atRisk, "--not", ...holders, ...others, "--"];
  const commits = linesOf(git.ask(["rev-list", `--max-count=${MAX_COMMITS}`, ...range]));
  const what = refs.map((ref) => ref.replace(/^refs\/(?:heads|tags)\//, "")).join(", ");
  if (!commits) return unknownLoss(call, `the commits of ${what}`);
  const isHeld = commits.length === 0 || atRisk.every((tip) => isMergedInto(git, tip, [...holders, ...others]));
  return isHeld ? [] : discardOfCommits(call, commits, `on ${what}`);
}

function mayHoldNewCommit(call: RepositoryCall, refs: readonly string[]): boolean {
  if (call.steps("committed", "possibly").length === 0) return false;
  return visitedHeads(call).some((head) => head === ELSEWHERE || (head !== "HEAD" && refs.includes(head)));
}

export function discardOfCommits(call: RepositoryCall, commits: readonly string[], where: string): Effect[] {
  const names = new Set(call.changedBy(commits.slice(0, MAX_COMMITS)));
  const files = [...names].slice(0, MAX_NAMED_FILES).map((path) => shortPath(call.work.site, path));
  const count =
    commits.length === 1 ? "1 commit" : `${commits.length}${commits.length >= MAX_COMMITS ? " or more" : ""} commits`;
  return [{ kind: "discard", why: `${count} ${where} that no other ref or remote holds`, files, total: names.size }];
}

export const unknownLoss = (call: RepositoryCall, what: string): Effect[] => [
  { kind: "discard", why: `could not tell whether ${call.title} loses ${what}`, files: [] },
];

const visitedHeads = (call: RepositoryCall): string[] => [
  call.git?.branch() ?? "HEAD",
  ...call.steps("switched", "possibly").map(({ ref }) => ref),
];

/** What HEAD may stand for by now, as `lostCommits` names refs. */
export function possibleHeads(call: RepositoryCall): string[] {
  const last = call.steps("switched", "possibly").at(-1);
  return last && call.steps("switched", "surely").includes(last) ? [last.ref] : [...new Set(visitedHeads(call))];
}

export const mayBeDetached = (call: RepositoryCall): boolean =>
  possibleHeads(call).some((head) => !head.startsWith("refs/"));

/** Records where `checkout WORD` leaves HEAD. */
export function noteSwitch(call: RepositoryCall, { kind, text }: Word): void {
  if (kind !== "known") call.note({ kind: "switched", ref: ELSEWHERE });
  else if (/^(?:-|@\{-\d+\})$/.test(text)) noteSwitchBack(call, text === "-" ? "@{-1}" : text);
  else if (text !== "HEAD" && text !== "@") call.note({ kind: "switched", ref: branchNamed(call, text) });
}

function noteSwitchBack(call: RepositoryCall, revision: string): void {
  const ref = call.git?.ask(["rev-parse", "--symbolic-full-name", revision])?.trim() ?? call.git?.branch();
  // After another switch, it may as well be any branch that the line has visited.
  const isFirst = call.steps("switched", "possibly").length === 0;
  (isFirst ? call : call.asPossibility()).note({ kind: "switched", ref: ref || ELSEWHERE });
}

/** A name that stands for nothing yet is taken for a branch that a remote has, or that a fetch brings. */
function branchNamed(call: RepositoryCall, name: string): string {
  const ref = `refs/heads/${name}`;
  const isMade = (wanted: string): boolean => call.steps("kept", "possibly").some((step) => step.ref === wanted);
  if (isMade(ref) || call.git?.commitOf(ref)) return ref;
  return /[~^]/.test(name) || isMade(`refs/tags/${name}`) || call.git?.commitOf(name) ? ELSEWHERE : ref;
}

/** A revision as git must be asked about it now, when the line may have moved HEAD to `head` by then. */
export const relativeTo = (head: string, revision: string): string =>
  revision
    .replace(/^(?:HEAD|@)(?=$|[~^])/, () => head)
    .replace(/^@(?=\{u)/, () => head.replace("refs/heads/", "").concat("@"));

/** How to name now what a revision will stand for when the command runs. Undefined where the line leaves that open. */
export function settled(call: RepositoryCall, revision: string): string | undefined {
  const [head = "HEAD", ...others] = possibleHeads(call);
  const named = relativeTo(head, revision);
  const start = named.replace(/[~^@].*/s, "");
  const isMoved = call.steps("deleted", "possibly").some(({ ref }) => ref === start || ref.endsWith(`/${start}`));
  return isMoved || (named !== revision && (others.length > 0 || head === ELSEWHERE)) ? undefined : named;
}

/** Records that `ref`, or else the branch that is checked out, will hold a revision. */
export function noteKept(call: RepositoryCall, wanted: string, ref?: string): void {
  const revision = settled(call, wanted);
  const holders = ref === undefined ? possibleHeads(call) : [ref];
  if (revision !== undefined && holders.length === 1 && holders[0]?.startsWith("refs/"))
    call.note({ kind: "kept", revision, ref: holders[0] });
}

/** The branch that is checked out moves to `target`, and its commits go with the files. */
export function abandoned(call: RepositoryCall, target: Word): Effect[] {
  if (target.kind === "known" && /^(?:HEAD|@)$/.test(target.text)) return [];
  if (call.steps("committed", "possibly").length > 0) return unknownLoss(call, "the commit that this line makes");
  return possibleHeads(call).flatMap((head) => {
    const effects = lostCommits(call, [head], target.kind === "known" ? [relativeTo(head, target.text)] : []);
    call.note({ kind: "deleted", ref: head });
    return effects;
  });
}

/** Replacing commits keeps what they held, in the work tree, unless the line has removed files from there. */
export const lostByReplacing = (call: RepositoryCall, target: Word): Effect[] =>
  call.steps("removed", "possibly").length > 0 ? abandoned(call, target) : [];
