import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import { type Handler, LOG, NAMES_ONLY, type RepositoryCall, textsOf } from "./call.js";

/** The path in `REV:path` or `:2:path`. Braces may hold a colon, as in `main@{10:00}`, and `:/text` is a search. */
const OBJECT_PATH = /^(?::[0-3]:|:(?![/(!^])|(?:[^:{]|\{[^}]*\})+:)(.*)$/s;

export function objectPaths(call: RepositoryCall): string[] {
  return call.operands.slice(0, call.parsed.beforeDashes).flatMap((word) => {
    const path = word.kind === "known" ? OBJECT_PATH.exec(word.text)?.[1] : undefined;
    return path === undefined ? [] : [pathFrom(/^\.\.?(?:\/|$)/.test(path) ? call.cwd : call.root, path)];
  });
}

export function reachOf(call: RepositoryCall): (path: string) => boolean {
  const { operands, parsed } = call;
  const isNarrowed = parsed.beforeDashes !== undefined && !call.has("--full-diff", "--follow");
  return call.reach(isNarrowed ? operands.slice(parsed.beforeDashes) : [], true);
}

/** What is assumed where git cannot say what would be shown: every guarded file that is tracked and in reach. */
export const anyTracked = (call: RepositoryCall): string[] | undefined =>
  call.guardedTracked("read")?.filter(reachOf(call));

/** A guarded path that is spelled out is read, whether or not git has anything to show of it. */
export function namedFiles({ operands, parsed, disk, cwd }: RepositoryCall, skipped = 0): string[] {
  return operands.flatMap(({ kind, text }, index) => {
    const path = pathFrom(cwd, text);
    const isPathspec = index >= (parsed.beforeDashes ?? Infinity) || disk.kindOf(path) !== "missing";
    return kind === "known" && index >= skipped && isPathspec ? [path] : [];
  });
}

/** A file may also be named by the hash of its content. */
export function blobsNamed(call: RepositoryCall): Effect[] {
  const words = call.operands.slice(0, call.parsed.beforeDashes);
  if (words.some(({ kind }) => kind === "unknown")) return call.reads(anyTracked(call));
  const { disk, cwd } = call;
  const names = words
    .map(({ text }) => text)
    .filter((text) => !/^HEAD$|[~^]\d*$|\.\.|[:\n]/.test(text) && disk.kindOf(pathFrom(cwd, text)) === "missing");
  if (names.length === 0 || !call.git) return [];
  const types = call.git.ask(["cat-file", "--batch-check"], call.root, names.map((name) => `${name}^{}\n`).join(""));
  return [...(types ?? "").matchAll(/^(\w+) blob /gm)].flatMap(([, hash]) => {
    const inHistory = call.askNames(["log", "--all", "--reflog", ...LOG, ...NAMES_ONLY, `--find-object=${hash}`]);
    return call.reads(inHistory?.length ? inHistory : call.guardedTracked("read"));
  });
}

export const namedObjects = (call: RepositoryCall): Effect[] => [
  ...objectPaths(call).map((path): Effect => ({ kind: "read", path })),
  ...blobsNamed(call),
];

/** A `REV:directory` operand stands for the files below it. */
export function namedTrees(call: RepositoryCall): Effect[] {
  const trees = objectPaths(call);
  return trees.length === 0
    ? []
    : call.reads(call.guardedTracked("read")?.filter((path) => trees.some((tree) => isWithin(path, tree))));
}

/** Every file of the revisions among the operands, or of the index, that the pathspecs among them reach. */
function wholeFiles(call: RepositoryCall, revisions: readonly Word[], paths: readonly Word[]): string[] | undefined {
  const texts = textsOf(revisions) ?? [];
  if (texts.length === 0 && call.guardedTracked("read")?.length === 0) return [];
  const pathspecs = call.pathspecs(paths);
  const inRevision = (revision: string): string[] =>
    call.askNames(["ls-files", "-z", "--full-name", `--with-tree=${revision}`, "--", ...pathspecs]) ?? [];
  const lists = [call.trackedUnder(pathspecs), ...texts.map(inRevision)];
  return lists[0] && lists.flatMap((names) => names ?? []);
}

const grep: Handler = (call) => {
  const { operands, parsed, disk, cwd } = call;
  const skipped = call.has("-e", "-f") ? 0 : 1;
  const before = operands.slice(skipped, parsed.beforeDashes ?? operands.length);
  const isPath = ({ kind, text }: Word): boolean =>
    kind === "paths" || /^:|[*?[]/.test(text) || disk.kindOf(pathFrom(cwd, text)) !== "missing";
  const revisions = parsed.beforeDashes === undefined ? before.filter((word) => !isPath(word)) : before;
  const paths = operands.slice(skipped).filter((word) => !revisions.includes(word));
  if (call.has("--no-index", "--untracked") || !call.git) {
    const filter = {
      skipsIgnored: call.has("--untracked", "--exclude-standard") && !call.has("--no-exclude-standard"),
    };
    const isPlain = paths.length > 0 && !paths.some(({ text }) => /^:|[*?[]/.test(text));
    const searches = (isPlain ? paths : [known(".")]).flatMap((root) =>
      disk.effectsOf({ kind: "search", root, filter }, cwd),
    );
    return [...searches, ...call.reads(wholeFiles(call, [], paths))];
  }
  const reads = [...call.reads(wholeFiles(call, revisions, paths)), ...call.reads(namedFiles(call, skipped))];
  if (revisions.length > 0 || call.has("--cached")) return [...reads, ...namedTrees(call)];
  const named = paths.map(({ text }) => pathFrom(cwd, text));
  return reads.map((effect) =>
    effect.kind === "read" &&
    !named.some((path) => call.guarded([path], "read").length > 0 && isWithin(effect.path, path))
      ? { ...effect, passing: true }
      : effect,
  );
};

const blame: Handler = (call) =>
  call.operands.flatMap((word) =>
    word.kind === "known" ? call.reads([pathFrom(call.cwd, word.text)]) : call.reads(call.guardedTracked("read")),
  );

const catFile: Handler = (call) => {
  if (call.has("--batch", "--batch-command")) return call.reads(call.guardedTracked("read"));
  return call.has("-t", "-s", "-e", "--batch-check") ? [] : namedObjects(call);
};

const archive: Handler = (call) => [
  ...call.reads(wholeFiles(call, call.operands.slice(0, 1), call.operands.slice(1))),
  ...namedTrees(call),
];

/** The commands that print whole files, which read the guarded ones among those. */
export const objects: Readonly<Record<string, Handler>> = { grep, blame, "cat-file": catFile, archive };
