import { dirname, join } from "node:path";
import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { pathFrom } from "../../platform/paths.js";
import { childOf, readSmallFile } from "../files/layout.js";
import { readEffects } from "../files/reading.js";
import type { Snapshot } from "../files/snapshot.js";
import { urlEffect } from "../urls.js";
import { type Handler, type RepositoryCall, textsOf } from "./call.js";
import { unknownLoss, unsavedFiles } from "./losses.js";
import { newCheckout } from "./refs.js";

/** The top of the jj workspace around a directory. */
export function jjRootOf(directory: string, snapshot: Snapshot): string | undefined {
  if (snapshot.nodeAt(childOf(directory, ".jj")).kind === "directory") return directory;
  return directory === "/" ? undefined : jjRootOf(dirname(directory), snapshot);
}

/** Settings that a repository carries itself. Those that jj keeps under the user's home are the user's own. */
export function jjCode(call: RepositoryCall): Effect[] {
  const files = [".jj/repo/config.toml", ".jj/workspace-config.toml"].map((name) => childOf(call.root, name));
  const namesCode = (file: string): boolean =>
    call.work.changedBelow(file).length > 0 ||
    (call.disk.files.layout.snapshot.exists(file) &&
      /pager|editor|tool|formatter|program|executable|backend|command|fsmonitor|\\[uUx]/.test(
        readSmallFile(file) ?? "pager",
      ));
  return files.some(namesCode) ? [call.run("runs a program that the repository's settings name")] : [];
}

export const pastImmutable = ({ parsed, title }: RepositoryCall): Effect[] =>
  parsed.options.some(({ names }) => names.includes("--ignore-immutable"))
    ? [{ kind: "discard", why: `${title} may replace commits that are marked immutable`, files: [] }]
    : [];

/** A fileset expression may pick any file, so only plain paths narrow anything. */
const plainPaths = (words: readonly Word[]): readonly Word[] =>
  textsOf(words)?.some((text) => /[:|&~()"']/.test(text)) === false ? words : [];

/** jj tracks every file that is not ignored, without being told to. */
function guardedFiles(call: RepositoryCall, words: readonly Word[]): Effect[] {
  const paths = plainPaths(words);
  const named = (textsOf(paths) ?? []).map((text) => pathFrom(call.cwd, text));
  const roots = named.length > 0 ? paths : [known(call.root)];
  const reach = { recursive: true, filter: { skipsIgnored: true, excludeDirs: [".git", ".jj"] } };
  const present = roots.flatMap((root) => readEffects(call.disk.files, root, call, reach));
  return [...present, ...call.reads(call.guardedTracked("read")?.filter(call.reach(paths, true)))];
}

const isAboutWorkingCopy = (call: RepositoryCall): boolean =>
  ["--revision", "--from", "--to", "--changes-in"].every((name) =>
    call.values(name).every(({ text }) => text === "@" && name !== "--from"),
  );

function patch(call: RepositoryCall, byDefault: boolean, paths: readonly Word[], isWorkingCopy: boolean): Effect[] {
  const isSummary = call.has("--summary", "--stat", "--types", "--name-only", "--no-patch");
  const hasTemplate = call
    .values("--template")
    .some(({ kind, text }) => kind !== "known" || /\.(?:git|color_words)\s*\(/.test(text));
  if (!call.has("--patch", "--git", "--color-words") && !hasTemplate && (!byDefault || isSummary)) return [];
  const reads = guardedFiles(call, paths);
  if (!isWorkingCopy || !call.git || !reads.some((effect) => effect.kind === "read" && !effect.tree)) return reads;
  // Beside jj, git's HEAD is the working copy's parent, so git can tell which files the change touches.
  return call.reads(unsavedFiles(call, call.pathspecs(plainPaths(paths)), "untracked")?.map(({ path }) => path));
}

const history = ({ root }: RepositoryCall): Effect => ({ kind: "write", how: "history", path: join(root, ".jj") });

const rewrite: Handler = (call) => [history(call), ...call.rewrites([])];

/** What is dropped stays in the operation log for a while, as with git's reflog, but no commit that remains holds it. */
function dropChanges(call: RepositoryCall, words: readonly Word[], isWorkingCopy: boolean): Effect[] {
  const paths = plainPaths(words);
  const named = (textsOf(paths) ?? []).map((text) => pathFrom(call.cwd, text));
  if (!isWorkingCopy || !call.git)
    return [history(call), ...call.rewrites(named, "replaces"), ...unknownLoss(call, "changes")];
  const lost = unsavedFiles(call, call.pathspecs(paths), "untracked")?.map(({ path }) => path);
  return [
    history(call),
    ...call.rewrites([...named, ...(lost ?? [])], "replaces"),
    ...call.work.discard(lost, call.root),
  ];
}

const restore: Handler = (call) =>
  dropChanges(
    call,
    call.operands,
    ["--to", "--changes-in"].every((name) => call.values(name).every(({ text }) => text === "@")),
  );

const abandon: Handler = (call) =>
  dropChanges(call, [], isAboutWorkingCopy(call) && call.operands.every(({ text }) => text === "@"));

function configWrite(call: RepositoryCall): Effect[] {
  const path = call.has("--user")
    ? join(call.work.site.home, ".config/jj/config.toml")
    : join(call.root, ".jj/repo/config.toml");
  return call.disk.effectsOf({ kind: "write", path: known(path), keeps: true }, call.cwd);
}

const clone: Handler = (call) => {
  const [source, target = known("clone")] = call.operands;
  const isUrl = source?.kind === "known" && /^[^/]+:/.test(source.text);
  return [
    isUrl ? urlEffect("fetch", source.text) : call.run("copies a repository"),
    ...newCheckout(call, target, "remote"),
  ];
};

const looks: Handler = () => [];

/** Every jj command first records the working copy. That alone is not counted as a change. */
export const jjHandlers: Readonly<Record<string, Handler>> = {
  "status, root, bookmark list, tag list, file list, workspace list, workspace root, sparse list": looks,
  "git root, git remote list, git fetch, config get, config list, config path": looks,
  "log, evolog, operation log, operation show, operation diff": (call) =>
    patch(call, false, call.name === "log" ? call.operands : [], false),
  "diff, interdiff": (call) => patch(call, true, call.operands, call.name === "diff" && isAboutWorkingCopy(call)),
  show: (call) => patch(call, true, [], isAboutWorkingCopy(call) && call.operands.every(({ text }) => text === "@")),
  "file show, file annotate, file search": (call) => guardedFiles(call, call.operands),
  "file track": (call) => [
    history(call),
    ...call.operands.flatMap((word) => readEffects(call.disk.files, word, call, { recursive: true })),
  ],
  resolve: (call) => (call.has("--list") ? [] : [history(call), call.run("starts a merge tool")]),
  "commit, describe, metaedit, duplicate, sign, unsign, git import, git export, util snapshot": (call) => [
    history(call),
  ],
  "bookmark create, bookmark set, bookmark move, bookmark rename, bookmark delete, bookmark forget": (call) => [
    history(call),
  ],
  "bookmark track, bookmark untrack, bookmark advance, tag set, tag delete, file untrack": (call) => [history(call)],
  "workspace forget, workspace rename, operation integrate": (call) => [history(call)],
  "new, edit, next, prev, squash, split, absorb, rebase, revert, parallelize, simplify-parents": rewrite,
  "undo, redo, operation restore, operation revert, workspace update-stale, file chmod": rewrite,
  restore,
  abandon,
  "operation abandon, util gc": (call) => [
    history(call),
    ...unknownLoss(call, "changes that only the operation log holds"),
  ],
  "config set, config unset, config edit, git remote add, git remote remove, git remote rename, git remote set-url":
    configWrite,
  "git clone": clone,
  "git init, workspace add": (call) => newCheckout(call, call.operands[0] ?? known(".")),
};
