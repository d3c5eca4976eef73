import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import { type Handler, type RepositoryCall, textsOf } from "./call.js";
import {
  isUnderWay,
  lostByReplacing,
  lostCommits,
  noteKept,
  noteSwitch,
  possibleHeads,
  unsavedFiles,
} from "./losses.js";
import { uncommittedShown } from "./showing.js";
import type { Unsaved } from "./work.js";
import { pathsOf } from "./work.js";

/** The guarded tracked files with edits, which staging copies into git's objects. */
function editedAndGuarded(call: RepositoryCall, words: readonly Word[]): string[] | undefined {
  const tracked = call.guardedTracked("read")?.filter(call.reach(words, true));
  return tracked?.length ? call.differing([], call.pathspecs(words)) : tracked;
}

/** In a smaller repository, a walk is quicker than starting git, and most often shows that there is nothing to ask. */
const MAX_FILES_TO_WALK = 500;

/** The untracked files that `add` would stage. Of those that are not guarded, any may be left out. */
function newAndGuarded(call: RepositoryCall): string[] | undefined {
  const { git, operands, disk, root } = call;
  const isForced = call.has("--force");
  if ((git ? (git.tracked()?.length ?? Infinity) : 0) <= MAX_FILES_TO_WALK) {
    const filter = { skipsIgnored: !isForced, asGit: true, excludeDirs: [".git"] } as const;
    const { hits, tree } = disk.files.surveyor.survey(root, "read", { filter });
    const reached = hits.map(({ path }) => path).filter(call.reach(operands, true));
    if (tree === "surveyed" && (!git || hits.length === 0)) return reached;
  }
  const others = ["ls-files", "-z", "--full-name", "--others", ...(isForced ? [] : ["--exclude-standard"])];
  return git && (call.askNames([...others, "--", ...(operands.length > 0 ? call.pathspecs(operands) : [":/"])]) ?? []);
}

/** Staging a file reads it: from there it goes into patches and to remotes. */
const add: Handler = (call) => {
  if (call.has("--dry-run")) return [];
  const { operands, disk, cwd } = call;
  const isWhole = !call.has("--patch", "--interactive", "--intent-to-add", "--update", "--refresh");
  const isAimed = operands.length > 0 || call.has("--all");
  const possibly = call.reach(operands, true);
  call.note({ kind: "staged", possibly, surely: isWhole && isAimed ? call.reach(operands, false) : () => false });
  const named = textsOf(operands)?.map((text) => pathFrom(cwd, text));
  const isFiles =
    named?.length &&
    operands.every(({ text }) => !/^:|[*?[\\]/.test(text)) &&
    !named.some((path) => disk.files.mayBeDirectory(path));
  if (isFiles) return [call.history(), ...call.reads(named)];
  const untracked = call.has("--update") ? [] : newAndGuarded(call);
  const edited = editedAndGuarded(call, operands) ?? call.guardedTracked("read");
  return [call.history(), ...call.reads(edited && untracked && [...untracked, ...edited])];
};

const commit: Handler = (call) => {
  if (call.has("--dry-run")) return call.has("--verbose") ? uncommittedShown(call) : [];
  const { operands } = call;
  const takesAll = call.has("--all");
  const stagings = call.steps("staged", "surely");
  const isNamed = call.reach(operands, false);
  const holds = ({ path, state }: Unsaved): boolean => {
    if (!isWithin(path, call.root) || state === "ignored" || call.has("--patch")) return false;
    if (operands.length > 0 || call.has("--only")) return operands.length > 0 && isNamed(path) && state !== "untracked";
    if (takesAll && state !== "untracked") return true;
    if (call.work.mayHaveChanged(path)) return false;
    const isStaged = state === "staged" || state === "added";
    return isStaged || stagings.some(({ surely }) => surely(path));
  };
  if (call.steps("unstaged", "possibly").length === 0) call.work.noteSaving(call.command, holds);
  const lost = call.has("--amend") ? lostByReplacing(call, known("HEAD~1")) : [];
  call.note({ kind: "committed" });
  const staged = takesAll || operands.length > 0 || call.has("--patch") ? editedAndGuarded(call, operands) : [];
  return [call.history(), ...lost, ...call.reads(staged ?? call.guardedTracked("read"))];
};

/** The files that taking in these revisions would change. One that git does not know changes none that can be told. */
function broughtIn(call: RepositoryCall, words: readonly Word[]): string[] | undefined {
  return (
    textsOf(words)
      ?.map((text) => (text === "-" ? "@{-1}" : text))
      // With no commit in common, every file that differs may change.
      .flatMap((revision) => call.differing([`HEAD...${revision}`]) ?? call.differing(["--cached", revision]) ?? [])
  );
}

/** Going on with a sequence rewrites what its remaining steps touch; giving it up drops the edits made meanwhile. */
function resume(call: RepositoryCall): Effect[] | undefined {
  if (!call.has("--abort", "--skip", "--continue", "--quit", "--edit-todo", "--show-current-patch")) return undefined;
  const resets =
    /^(?:rebase|am)$/.test(call.name) &&
    call.has("--abort", "--skip") &&
    isUnderWay(call, "rebase-merge", "rebase-apply");
  const edits = resets ? unsavedFiles(call, [], "tracked")?.filter(({ state }) => state === "edited") : [];
  const replaces = call.has("--abort", "--skip") ? "replaces" : undefined;
  return [call.history(), ...call.rewrites([], replaces), ...call.work.discard(pathsOf(edits), call.root)];
}

export function merged(call: RepositoryCall, words: readonly Word[]): Effect[] {
  for (const revision of call.has("--squash", "--no-commit") ? [] : (textsOf(words) ?? [])) {
    noteKept(call, revision);
    call.note({ kind: "moved", revision });
  }
  return [call.history(), ...call.rewrites(broughtIn(call, words))];
}

const rebase: Handler = (call) => {
  const [upstream = known("@{upstream}"), branch] = call.operands;
  const [onto] = call.values("--onto");
  const switched = branch?.kind === "known" ? (call.differing(["HEAD", branch.text]) ?? []) : [];
  if (branch) noteSwitch(call, branch);
  const changed = broughtIn(call, [onto ?? upstream]);
  if (onto?.kind !== "known" || upstream.kind !== "known")
    return [call.history(), ...call.rewrites(changed && [...changed, ...switched])];
  // The commits between the new base and the upstream are left behind, and their changes with them.
  const dropped = call.differing([`${onto.text}...${upstream.text}`]) ?? [];
  const lost = lostCommits(
    call,
    branch ? [`refs/heads/${branch.text}`] : possibleHeads(call),
    [onto.text],
    [upstream.text],
  );
  return [call.history(), ...call.rewrites(changed && [...changed, ...switched, ...dropped]), ...lost];
};

const pick: Handler = (call) => {
  const revisions = textsOf(call.operands);
  return [call.history(), ...call.rewrites(revisions && (call.changedBy(revisions) ?? []))];
};

/** The files that a patch names, as git reads it. A patch that makes a link may lead anywhere. */
function patchedFiles(call: RepositoryCall): string[] | undefined {
  const { git, disk, cwd, stdin } = call;
  const patches =
    call.operands.length === 0
      ? [stdin]
      : call.operands.map(({ kind, text }) =>
          kind !== "known" ? undefined : text === "-" ? stdin : disk.contentOf(pathFrom(cwd, text)),
        );
  if (
    !git ||
    patches.some(
      (patch) => patch === undefined || /^new (?:file )?mode 120000|^Content-Transfer-Encoding: [bq]/im.test(patch),
    )
  )
    return undefined;
  const options = ["-p", "--directory"].map((name) =>
    textsOf(call.values(name))?.map((text) => (name === "-p" ? `-p${text}` : `${name}=${text}`)),
  );
  if (!options.every(Boolean)) return undefined;
  // A rename is reported by its new name, so the patch is read both ways.
  const answers = [[], ["--reverse"]].map((way) =>
    git.ask(
      ["apply", "--numstat", "-z", "--recount", ...way, ...options.flatMap((each) => each ?? []), "-"],
      call.directory,
      patches.join("\n"),
    ),
  );
  if (answers.includes(undefined)) return undefined;
  return answers
    .join("")
    .split("\0")
    .filter(Boolean)
    .map((field) => pathFrom(call.root, field.replace(/^\S+\t\S+\t/, "")));
}

const apply: Handler = (call) => {
  if (call.has("--check", "--stat", "--numstat", "--summary") && !call.has("--apply")) return [];
  const paths = patchedFiles(call);
  if (call.name === "apply") for (const path of paths ?? [call.root]) call.work.noteChanged(path);
  // A patch can copy or rename a file without quoting it.
  return [call.history(), ...call.rewrites(paths, "replaces"), ...call.reads(paths ?? [])];
};

const resumable =
  (start: Handler): Handler =>
  (call) =>
    resume(call) ?? start(call);

/** The commands that stage, commit, and bring in commits or patches. */
export const recording: Readonly<Record<string, Handler>> = {
  add,
  commit,
  merge: resumable((call) => merged(call, call.operands.length > 0 ? call.operands : [known("@{upstream}")])),
  rebase: resumable(rebase),
  "cherry-pick, revert": resumable(pick),
  "apply, am": resumable(apply),
};
