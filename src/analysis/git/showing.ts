import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import { optionTable } from "../../programs/grammar.js";
import { spellingsOf } from "../../programs/names.js";
import {
  PATCH_FLAGS,
  PATCH_OPTIONAL,
  revisions as revisionSpec,
  SELECTING_FLAGS,
  SELECTING_OPTIONAL,
  SELECTING_VALUES,
  SUMMARY_FLAGS,
  SUMMARY_OPTIONAL,
} from "../../programs/specs/git-history.js";
import { type Handler, LOG, NAMES_ONLY, type RepositoryCall, textsOf } from "./call.js";
import { anyTracked, blobsNamed, namedFiles, namedObjects, namedTrees, objectPaths, reachOf } from "./objects.js";
import { stashedFiles } from "./stashes.js";

/** How far back a log without a count is followed. Beyond that, it is taken to show all that is tracked. */
const MAX_COMMITS = 2000;

/** An option that the spec does not list may be one that prints content. */
function hasUnlistedOption({ parsed }: RepositoryCall): boolean {
  const listed = optionTable(revisionSpec);
  return parsed.options.some(
    ({ names, global }) => !global && !listed.has(names[0] ?? "") && !/^--no-|-untracked$/.test(names[0] ?? ""),
  );
}

function printsPatch(call: RepositoryCall, byDefault: boolean): boolean {
  if (call.has("-L", "--diff-merges", "--remerge-diff") || call.hasWildWord || hasUnlistedOption(call)) return true;
  if (call.has(...spellingsOf(`${PATCH_FLAGS}, ${PATCH_OPTIONAL}`))) return true;
  const summaries = spellingsOf(`${SUMMARY_FLAGS}, ${SUMMARY_OPTIONAL}`).filter(
    (name) => call.name === "diff" || !/^-q|^--quiet/.test(name),
  );
  return byDefault && !call.has(...summaries);
}

/** The command's own options that pick commits, in a form that is safe to give to git again. */
function selectors(call: RepositoryCall): string[] | undefined {
  const selecting = spellingsOf([SELECTING_FLAGS, SELECTING_VALUES, SELECTING_OPTIONAL].join(", "));
  const given = call.parsed.options.filter(({ names, global }) => !global && selecting.includes(names[0] ?? ""));
  // These take their meaning from their place among the revisions, which is not kept.
  if (given.some(({ value, names }) => (value && value.kind !== "known") || names[0] === "--not")) return undefined;
  return given.map(({ names, value }) => {
    const name = names.find((each) => each.startsWith("--")) ?? names[0] ?? "";
    if (name === "--graph") return "--topo-order";
    return name === "-NUM"
      ? `-${value?.text ?? 1}`
      : !value
        ? name
        : `${name}${name.startsWith("--") ? "=" : ""}${value.text}`;
  });
}

/** The operands as git is to get them again, or undefined where a revision is known only at run time. */
function operandsAgain(call: RepositoryCall): string[] | undefined {
  const { operands, parsed } = call;
  const cut =
    parsed.beforeDashes ??
    (operands.some(({ kind }) => kind === "paths")
      ? operands.findIndex(({ kind }) => kind === "paths")
      : operands.length);
  const before = textsOf(operands.slice(0, cut));
  if (!before || before.some((text) => text.startsWith("-"))) return undefined;
  return cut === operands.length && parsed.beforeDashes === undefined
    ? before
    : [...before, "--", ...call.pathspecs(operands.slice(cut))];
}

/** What earlier parts of the line change, stage or commit is not in git's answers yet. */
function changedByLine(call: RepositoryCall): string[] {
  const tracked = call.guardedTracked("read") ?? [];
  if (tracked.length === 0) return [];
  const hasMoved = (["committed", "stashed", "staged"] as const).some(
    (kind) => call.steps(kind, "possibly").length > 0,
  );
  const changed = [
    ...tracked.filter((path) => call.disk.mayDiffer(path)),
    ...(hasMoved ? (call.differing(["HEAD"]) ?? tracked) : []),
  ];
  return changed.filter(reachOf(call));
}

/** Where the pathspecs each name one file that is not guarded, there is no need to ask git. */
function namesOnlyPlainFiles(call: RepositoryCall): boolean {
  const { operands, parsed, disk, cwd } = call;
  if (call.has("--full-diff", "--follow", "--pickaxe-all", "--stdin") || call.hasWildWord) return false;
  const isFile = ({ text }: Word): boolean => disk.kindOf(pathFrom(cwd, text)) === "file";
  const first = parsed.beforeDashes ?? operands.findIndex(isFile);
  const isPlain = (word: Word): boolean => {
    const path = pathFrom(cwd, word.text);
    const isOneFile = isFile(word) || (/\w\.[a-z]+$/.test(word.text) && disk.kindOf(path) === "missing");
    const { surveyor } = disk.files;
    return (
      word.kind === "known" &&
      !/^:|[*?[\\]/.test(word.text) &&
      isOneFile &&
      !surveyor.guarded(path, "read") &&
      !surveyor.rulesStartIn(path, "read")
    );
  };
  return first !== -1 && first < operands.length && operands.slice(first).every(isPlain);
}

/** The operands as they would read with HEAD at `head`, which a log starts from where it is given no revision. */
function withHead(head: string, operands: readonly string[], isLog: boolean): string[] {
  if (head.startsWith("-")) return [...operands];
  const moved = operands.map((text) => text.replace(/(?<=^|\.\.)(?:HEAD|@)(?=$|[~^.])|(?<=\w\.\.\.?)$/g, () => head));
  return isLog ? [head, ...moved] : moved;
}

function shownBy(call: RepositoryCall, question: readonly string[], about: "history" | "files"): Effect[] {
  if (namesOnlyPlainFiles(call)) return blobsNamed(call);
  const options = selectors(call);
  const operands = operandsAgain(call);
  const isPlain = options && operands && !call.has("--stdin");
  const ask = (words: readonly string[]): string[] | undefined =>
    isPlain ? call.askNames([...question, ...NAMES_ONLY, ...options, ...words], about) : undefined;
  const names = ask(operands ?? []);
  const afterMoves = call
    .steps("moved", "possibly")
    .flatMap(({ revision }) => ask(withHead(revision, operands ?? [], question[0] === "log")) ?? []);
  const tracked = names && !hasUnlistedOption(call) ? [] : anyTracked(call);
  const isOneCommit = call.operands.length === 1 && isPlain && names?.length !== 0;
  return [
    ...call.reads(
      tracked && [...(names ?? []), ...afterMoves, ...tracked, ...changedByLine(call), ...namedFiles(call)],
    ),
    ...(isOneCommit || call.name === "log" ? [] : blobsNamed(call)),
  ];
}

const log: Handler = (call) => {
  if (!printsPatch(call, false)) return [];
  const ranges = call.values("-L");
  if (ranges.length > 0) {
    const tails = textsOf(ranges)?.flatMap((text) =>
      [...text.matchAll(/:/g)].map(({ index }) => pathFrom(call.cwd, text.slice(index + 1))),
    );
    return call.reads(tails ?? call.guardedTracked("read"));
  }
  const walk = call.name.startsWith("stash")
    ? ["-g", "--first-parent", "-m", "refs/stash"]
    : call.name.startsWith("reflog")
      ? ["-g"]
      : [];
  const effects = shownBy(
    call,
    ["log", `--max-count=${MAX_COMMITS}`, ...LOG, ...(call.has("--diff-merges", "--dd") ? ["-m"] : []), ...walk],
    "history",
  );
  const isCut =
    !call.has("-n", "-NUM") && call.guardedTracked("read")?.length !== 0 && call.git?.commitOf(`HEAD~${MAX_COMMITS}`);
  const isRange = call.operands.some(({ text }) => /\w\.\./.test(text));
  return isCut && !isRange ? [...effects, ...call.reads(anyTracked(call))] : effects;
};

const show: Handler = (call) => {
  const isAllObjects = call.operands.length > 0 && objectPaths(call).length === call.operands.length;
  if (isAllObjects || !printsPatch(call, true)) return namedObjects(call);
  return [
    ...objectPaths(call).map((path): Effect => ({ kind: "read", path })),
    ...shownBy(call, ["log", "--no-walk", ...LOG], "history"),
  ];
};

const diff: Handler = (call) => {
  const { operands, disk, cwd } = call;
  const isOutside = ({ kind, text }: Word): boolean => kind === "known" && !isWithin(pathFrom(cwd, text), call.root);
  if (call.has("--no-index") || (operands.length === 2 && (!call.git || operands.some(isOutside)))) {
    return operands.flatMap((path) =>
      path.text === "-" ? [] : disk.effectsOf({ kind: "read", path, recursive: true }, cwd),
    );
  }
  if (!printsPatch(call, call.name === "diff")) return [];
  if (objectPaths(call).length > 0) return [...namedObjects(call), ...namedTrees(call)];
  const revisions = operands
    .slice(0, call.parsed.beforeDashes)
    .filter(({ text }) => disk.kindOf(pathFrom(cwd, text)) === "missing");
  if (revisions.length === 0 && !call.has("--cached") && call.guardedTracked("read")?.length === 0)
    return call.reads(namedFiles(call));
  const question =
    call.name === "diff" ? ["diff"] : call.name === "diff-tree" ? [call.name, "-r", "--no-commit-id"] : [call.name];
  return shownBy(call, question, "files");
};

const formatPatch: Handler = (call) => {
  const [first] = textsOf(call.operands) ?? [];
  const isSince = call.operands.length === 1 && first && !first.includes("..") && !call.has("-NUM", "--root");
  const count = call.values("-NUM").map(({ text }) => `-${text}`);
  const range = isSince ? [`${first}..HEAD`] : operandsAgain(call);
  const names = range && call.askNames(["log", ...LOG, ...NAMES_ONLY, ...count, ...range]);
  const files = call.has("--stdout", "-o", "--output")
    ? []
    : call.disk.effectsOf({ kind: "write", path: known("0001.patch") }, call.cwd);
  return [...call.reads(names ?? anyTracked(call)), ...files];
};

const stashShow: Handler = (call) =>
  printsPatch(
    call,
    call.parsed.options.some(({ global }) => !global),
  )
    ? call.reads(stashedFiles(call, call.operands[0]) ?? anyTracked(call))
    : [];

const everything: Handler = (call) => call.reads(call.guardedTracked("read"));

/** `status -v`, `add -p` and their kin print the uncommitted changes. */
export const uncommittedShown: Handler = (call) => [
  ...call.reads(call.differing(["HEAD"]) ?? call.guardedTracked("read")),
  ...call.reads(changedByLine(call)),
];

/** The commands that print patches, which read the guarded ones among those. */
export const showing: Readonly<Record<string, Handler>> = {
  "log, whatchanged, reflog, reflog show, stash list": log,
  show,
  "diff, diff-tree, diff-index, diff-files": diff,

  "format-patch": formatPatch,
  "stash show": stashShow,
  "range-diff, fast-export, bundle create": everything,
  status: (call) => (call.has("--verbose") ? uncommittedShown(call) : []),
};
