import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import type { Handler, RepositoryCall } from "./call.js";
import {
  abandoned,
  lostByReplacing,
  lostCommits,
  mayBeDetached,
  noteKept,
  noteSwitch,
  possibleHeads,
  relativeTo,
  unknownLoss,
  unsavedFiles,
} from "./losses.js";
import { uncommittedShown } from "./showing.js";
import { ELSEWHERE } from "./steps.js";
import { pathsOf } from "./work.js";

const ANYTHING: Word = { kind: "unknown", text: "any path", prefix: "", splits: true };

function lostInSubmodules(call: RepositoryCall): Effect[] {
  const { git, work } = call;
  const isSet = git?.settings(/^submodule\.recurse$/, /recurse/i)?.some(({ value }) => value !== "false");
  if (!git || !(isSet || call.has("--recurse-submodules"))) return [];
  return work
    .submodulesOf(git)
    .flatMap((inner) => work.discard(pathsOf(work.status(inner, [], "tracked")), inner.checkout.root));
}

/** The working files under the pathspecs become those of `source`, or of the index. */
export function overwrite(call: RepositoryCall, source: Word | undefined, pathspecs: readonly string[]): Effect[] {
  const differing = source?.kind === "known" ? call.differing([source.text], pathspecs) : undefined;
  // An untracked file is lost only where the source has one of the same name.
  const scope = source && source.text !== "HEAD" ? "ignored" : "tracked";
  const unsaved = unsavedFiles(call, pathspecs, scope);
  const isMerging = call.has("--ours", "--theirs");
  const lost = unsaved?.flatMap(({ path, state }) => {
    if (state === "untracked" || state === "ignored")
      return (differing ?? []).filter((each) => isWithin(each, path) && call.disk.kindOf(each) !== "missing");
    if (state === "conflicted") return isMerging ? [] : [path];
    return state === "edited" || state === "unwatched" || source ? [path] : [];
  });
  const changed = source && source.kind !== "known" ? undefined : (differing ?? call.differing([], pathspecs) ?? lost);
  return [
    call.history(),
    ...call.rewrites(
      changed && [...changed, ...(lost ?? []), ...call.ruledByName(pathspecs)],
      lost?.length ? "replaces" : undefined,
    ),
    ...call.work.discard(lost, call.root),
    ...lostInSubmodules(call),
    // From `REV:directory`, files arrive under names that no rule knows.
    ...(source?.text.includes(":") ? call.reads(call.guardedTracked("read")) : []),
  ];
}

const reset: Handler = (call) => {
  const [target = known("HEAD")] = call.operands.slice(0, call.parsed.beforeDashes);
  const starts = new Set(["HEAD", ...call.steps("moved", "possibly").map(({ revision }) => revision)]);
  if (target.kind === "known" && target.text !== "HEAD") call.note({ kind: "moved", revision: target.text });
  if (call.has("--hard") || call.hasWildWord) return [...overwrite(call, target, []), ...abandoned(call, target)];
  const moved = [...(target.kind === "known" && target.text !== "HEAD" ? starts : [])].flatMap(
    (start) => call.differing([start, relativeTo(start, target.text)]) ?? [],
  );
  if (call.has("--keep")) {
    call.note({ kind: "unstaged" });
    return [call.history(), ...call.rewrites(moved), ...abandoned(call, target)];
  }
  if (call.has("--merge")) {
    const staged = unsavedFiles(call, [], "tracked")
      ?.filter(({ state, path }) => state === "staged" || state === "added" || call.work.mayHaveChanged(path))
      .map(({ path }) => path);
    return [
      call.history(),
      ...call.rewrites([...moved, ...(staged ?? [])]),
      ...call.work.discard(staged, call.root),
      ...abandoned(call, target),
    ];
  }
  // What the undone commits held is now only in the work tree.
  for (const path of moved) call.work.noteChanged(path);
  if (target.text !== "HEAD") call.work.forgetSavings();
  call.note({ kind: "unstaged" });
  const lost = moved.length > 0 || call.steps("committed", "possibly").length > 0 ? lostByReplacing(call, target) : [];
  return [call.history(), ...lost, ...(call.has("--patch") ? uncommittedShown(call) : [])];
};

const namedPaths = (call: RepositoryCall, words: readonly Word[]): string[] =>
  call.pathspecs(call.has("--pathspec-from-file", "--patch") && words.length === 0 ? [ANYTHING] : words);

function restoreFrom(call: RepositoryCall, source: Word | undefined, paths: readonly Word[]): Effect[] {
  if (source && source.text !== "HEAD") call.note({ kind: "removed" });
  return overwrite(call, source, namedPaths(call, paths));
}

const restore: Handler = (call) => {
  const isStaged = call.has("--staged");
  if (isStaged && !call.has("--worktree") && !call.hasWildWord) {
    call.note({ kind: "unstaged" });
    return [call.history()];
  }
  const source = call.values("--source").at(-1) ?? (isStaged ? known("HEAD") : undefined);
  return restoreFrom(call, source, call.operands);
};

/** The commit that `checkout NAME` goes to: NAME itself, or the branch of that name on a remote. */
function branchTip(call: RepositoryCall, name: string): string | undefined {
  const revision = name === "-" ? "@{-1}" : name;
  if (call.git?.commitOf(revision)) return revision;
  return call.git?.remoteBranch(name);
}

function switchTo(call: RepositoryCall, target: Word | undefined): Effect[] {
  const [made] = ["-b", "--create", "--orphan"].flatMap((option) => call.values(option));
  const [remade] = ["-B", "--force-create"].flatMap((option) => call.values(option));
  const tip = target?.kind === "known" ? branchTip(call, target.text) : undefined;
  const isForced = call.has("--force", "--discard-changes") || call.hasWildWord;
  const isEmptied = call.name === "switch" && call.has("--orphan");
  const changed = isEmptied
    ? call.guardedTracked("write")
    : !target
      ? []
      : target.kind !== "known"
        ? undefined
        : tip
          ? call.differing(["HEAD", tip])
          : [];
  const files = isForced ? overwrite(call, tip ? known(tip) : known("HEAD"), []) : [call.history()];
  const isDetached = target !== undefined && call.git?.branch() === undefined && possibleHeads(call).includes("HEAD");
  const left = [...(isDetached ? ["HEAD"] : []), ...(remade?.kind === "known" ? [`refs/heads/${remade.text}`] : [])];
  const commits =
    remade && remade.kind !== "known"
      ? unknownLoss(call, "a branch")
      : lostCommits(call, left, [tip ?? (target ? "-" : "HEAD")]);
  const mayStrand = target !== undefined && mayBeDetached(call);
  const stranded =
    mayStrand && call.steps("committed", "possibly").length > 0
      ? unknownLoss(call, "the commit that this line makes")
      : [];
  const named = made ?? remade;
  const branch = named ? `refs/heads/${named.text}` : ELSEWHERE;
  if (named) noteKept(call, tip ?? target?.text ?? "HEAD", branch);
  if (remade) call.note({ kind: "deleted", ref: branch });
  if (tip) call.note({ kind: "moved", revision: tip });
  if (call.has("--orphan")) call.disk.noteRewritten(call.root);
  if (named || call.has("--detach")) call.note({ kind: "switched", ref: branch });
  else if (target)
    noteSwitch(call, call.has("--track") ? { ...target, text: target.text.replace(/^.*?\//, "") } : target);
  return [...files, ...(changed?.length === 0 ? [] : call.rewrites(changed)), ...commits, ...stranded];
}

const checkout: Handler = (call) => {
  const { operands, parsed } = call;
  const [first] = operands.slice(0, parsed.beforeDashes);
  if (call.has("-b", "-B", "--orphan", "--detach", "--track")) return switchTo(call, first);
  const isToken = first?.kind === "unknown" && first.token;
  const isMade = call.steps("kept", "possibly").some(({ ref }) => ref === `refs/heads/${first?.text}`);
  const isThere = first?.kind === "known" && call.disk.kindOf(pathFrom(call.cwd, first.text)) !== "missing";
  const isRevision =
    first !== undefined &&
    (parsed.beforeDashes !== undefined ||
      isToken ||
      (first.kind === "known" && (isThere ? call.git?.commitOf(first.text) : isMade || branchTip(call, first.text))));
  const paths = isRevision ? operands.slice(1) : operands;
  if (paths.length === 0 && !call.has("--patch", "--pathspec-from-file")) return switchTo(call, first);
  const source = isRevision ? first : first?.kind === "unknown" ? known("HEAD") : undefined;
  // A name that git does not know yet may be a branch that an earlier fetch brings.
  const mayBeBranch =
    !isRevision && !isThere && operands.length === 1 && first?.kind !== "paths" && parsed.beforeDashes === undefined;
  return [...restoreFrom(call, source, paths), ...(mayBeBranch ? switchTo(call.asPossibility(), first) : [])];
};

/** The commands that put other content in place of working files. */
export const rewinding: Readonly<Record<string, Handler>> = {
  reset,
  restore,
  checkout,
  switch: (call) => switchTo(call, call.operands[0]),

  "checkout-index, read-tree": (call) =>
    call.has("--force", "-u") ? overwrite(call, known("HEAD"), []) : [call.history()],
};
