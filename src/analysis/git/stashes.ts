import type { Effect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { isWithin } from "../../platform/paths.js";
import type { Handler, RepositoryCall } from "./call.js";
import { linesOf } from "./client.js";
import { noteSwitch, unsavedFiles } from "./losses.js";
import type { Unsaved } from "./work.js";

const stashNamed = (word: Word | undefined): string => (word ? word.text.replace(/^\d+$/, "stash@{$&}") : "stash@{0}");

/** The files in a stash, untracked ones too. None where there is no such stash. */
export function stashedFiles(call: RepositoryCall, word: Word | undefined): string[] | undefined {
  const byLine = call.steps("stashed", "possibly").flatMap(({ paths }) => paths);
  const isShifted = (word && word.kind !== "known") || call.steps("dropped", "possibly").length > 0;
  if (!word && !isShifted && call.steps("stashed", "surely").some(({ paths }) => paths.length > 0)) return byLine;
  if (!call.git?.commitOf("refs/stash")) return byLine;
  const stashes = isShifted || (word && byLine.length > 0) ? allStashes(call) : [stashNamed(word)];
  const lists = stashes?.map((stash) => filesOfStash(call, stash));
  return lists?.every(Boolean) ? [...byLine, ...lists.flatMap((names) => names ?? [])] : undefined;
}

const allStashes = ({ git }: RepositoryCall): string[] | undefined =>
  linesOf(git?.ask(["rev-list", "-g", "refs/stash", "--"]));

function filesOfStash(call: RepositoryCall, stash: string): string[] | undefined {
  if (!call.git?.commitOf(stash)) return [];
  const untracked = call.changedBy([`${stash}^3`]) ?? [];
  const tracked = call.differing([`${stash}^`, stash]);
  return tracked && [...tracked, ...untracked];
}

const push: Handler = (call) => {
  const paths = call.name === "stash save" ? [] : call.operands;
  const scope = call.has("--all") ? "ignored" : call.has("--include-untracked") ? "untracked" : "tracked";
  const taken = unsavedFiles(call, call.pathspecs(paths), scope)
    ?.filter(({ state }) => state !== "unwatched")
    .map(({ path }) => path);
  const reaches = call.reach(paths, false);
  const isTaken = ({ state }: Unsaved): boolean =>
    state === "ignored" ? scope === "ignored" : state !== "untracked" || scope !== "tracked";
  // What the line has taken out of the index is no longer as git reports it.
  const isAsReported = scope !== "tracked" || call.steps("unstaged", "possibly").length === 0;
  if (isAsReported && !call.has("--patch", "--staged")) {
    call.work.noteSaving(call.command, (file) => isWithin(file.path, call.root) && reaches(file.path) && isTaken(file));
  }
  call.note({ kind: "stashed", paths: taken ?? [call.root] });
  return [call.history(), ...call.rewrites(taken), ...(call.has("--patch") ? call.reads(taken) : [])];
};

const apply: Handler = (call) => {
  const stash = call.operands[call.name === "stash branch" ? 1 : 0];
  const paths = stashedFiles(call, stash);
  const [branch] = call.name === "stash branch" ? call.operands : [];
  if (branch) noteSwitch(call, branch);
  call.work.forgetSavings();
  for (const path of paths ?? [call.root]) call.work.noteChanged(path);
  call.note(call.name === "stash apply" ? { kind: "applied", stash: stashNamed(stash) } : { kind: "dropped" });
  return [call.history(), ...call.rewrites(paths)];
};

function lostStashes(call: RepositoryCall, paths: readonly string[] | undefined): Effect[] {
  call.work.forgetSavings();
  call.note({ kind: "dropped" });
  return [call.history(), ...call.work.discard(paths, call.root)];
}

const drop: Handler = (call) => {
  const [stash] = call.operands;
  const isBack = call.steps("applied", "surely").some((step) => step.stash === stashNamed(stash));
  const isSame = isBack && call.steps("dropped", "possibly").length === 0;
  return lostStashes(call, isSame ? [] : stashedFiles(call, stash));
};

export const clearStashes: Handler = (call) =>
  lostStashes(call, stashedFiles(call, { kind: "unknown", text: "any", prefix: "", splits: false }));

export const stashes: Readonly<Record<string, Handler>> = {
  "stash, stash push, stash save": push,
  "stash pop, stash apply, stash branch": apply,
  "stash drop": drop,
  "stash clear": clearStashes,
};
