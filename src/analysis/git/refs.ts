import { basename, join } from "node:path";
import type { Effect } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { pathFrom } from "../../platform/paths.js";
import { isProtected } from "../../policy/protected.js";
import { changeEffects, changePlace } from "../files/changing.js";
import { suppliedBelow } from "../files/transfer.js";
import { findCheckout } from "../site.js";
import { type Handler, type RepositoryCall, textsOf } from "./call.js";
import { type Git, linesOf } from "./client.js";
import { isListing } from "./conduct.js";
import { isMadeAgain } from "./deletion.js";
import { discardOfCommits, lostCommits, mayBeDetached, noteKept, possibleHeads, unknownLoss } from "./losses.js";
import { clearStashes } from "./stashes.js";
import { ELSEWHERE } from "./steps.js";
import { pathsOf } from "./work.js";

/** The refs that these names stand for are deleted, or moved to `target`. */
function dropRefs(call: RepositoryCall, prefix: string, names: readonly Word[], target?: string): Effect[] {
  const refs = textsOf(names)?.map((name) => `${prefix}${name}`);
  if (!refs || names.some(({ text }) => text.includes("@{") || text === "-"))
    return unknownLoss(call, "a ref's commits");
  const effects = lostCommits(call, refs, target === undefined ? [] : [target]);
  for (const ref of refs) call.note({ kind: "deleted", ref });
  return effects;
}

function makeRef(call: RepositoryCall, prefix: string): Effect[] {
  const [name, start] = call.operands;
  const lost =
    name && (call.has("--force") || call.hasWildWord) ? dropRefs(call, prefix, [name], start?.text ?? "HEAD") : [];
  if (name) noteKept(call, start?.text ?? "HEAD", `${prefix}${name.text}`);
  return lost;
}

/** With no `from`, it is the branch that is checked out. */
function noteRenamed(call: RepositoryCall, from: string | undefined, to: string): void {
  const heads = possibleHeads(call);
  const isSure = from !== undefined || heads.length === 1;
  for (const ref of (from === undefined ? heads : [from]).filter((each) => each !== to)) {
    (isSure ? call : call.asPossibility()).note({ kind: "kept", revision: ref, ref: to });
    call.note({ kind: "deleted", ref });
    if (heads.includes(ref)) call.asPossibility().note({ kind: "switched", ref: to });
  }
}

function changeBranch(call: RepositoryCall): Effect[] {
  const { operands } = call;
  const isForced = call.has("--force", "-D", "-M", "-C") || call.hasWildWord;
  const prefix = call.has("--remotes") ? "refs/remotes/" : "refs/heads/";
  if (call.has("--delete", "-D")) {
    // A remote's branch is still on the remote. Unforced, git deletes only what is merged, if only into a detached HEAD.
    if (call.has("--remotes")) return [];
    if (isForced || mayBeDetached(call)) return dropRefs(call, prefix, operands);
    for (const name of textsOf(operands) ?? []) call.note({ kind: "deleted", ref: prefix + name });
    return [];
  }
  if (call.has("--move", "-M", "--copy", "-C")) {
    const from = operands.length > 1 ? operands[0]?.text : undefined;
    const lost = isForced ? dropRefs(call, prefix, operands.slice(-1), from ?? "HEAD") : [];
    if (call.has("--move", "-M"))
      noteRenamed(call, from === undefined ? undefined : prefix + from, prefix + operands.at(-1)?.text);
    return lost;
  }
  return call.has("--set-upstream-to", "--unset-upstream") ? [] : makeRef(call, prefix);
}

const branch: Handler = (call) => (isListing(call) ? [] : [call.history(), ...changeBranch(call)]);

const tag: Handler = (call) => {
  if (isListing(call)) return [];
  return [
    call.history(),
    ...(call.has("--delete") ? dropRefs(call, "refs/tags/", call.operands) : makeRef(call, "refs/tags/")),
  ];
};

const symbolicRef: Handler = (call) => {
  const [name, target] = call.operands;
  if (name?.text === "HEAD" && target)
    call.note({ kind: "switched", ref: target.kind === "known" ? target.text : ELSEWHERE });
  return target || call.has("--delete") ? [call.history()] : [];
};

const updateRef: Handler = (call) => {
  const [name, target] = call.operands;
  if (!name || call.has("--stdin")) return [call.history(), ...unknownLoss(call, "a ref's commits")];
  if (/^(?:refs\/)?stash$/.test(name.text)) return clearStashes(call);
  const names = name.text === "HEAD" ? possibleHeads(call).map((text) => ({ ...name, text })) : [name];
  return [call.history(), ...dropRefs(call, "", names, call.has("-d") ? undefined : target?.text)];
};

function forgotten(call: RepositoryCall, commits: readonly string[] | undefined, where: string): Effect[] {
  if (!call.git) return [];
  if (!commits) return unknownLoss(call, "commits");
  return commits.length === 0 ? [] : discardOfCommits(call, commits, where);
}

const expire: Handler = (call) => {
  if (call.has("--dry-run", "-n")) return [];
  const commits = linesOf(call.git?.ask(["rev-list", "--max-count=200", "--reflog", "--not", "--all"]));
  return [call.history(), ...forgotten(call, commits, "in the reflog")];
};

/** Left to its default, gc keeps what is unreachable for two weeks, as git does by itself. */
const collect: Handler = (call) => {
  if (call.has("--dry-run")) return [];
  if (call.name === "gc" && call.values("--prune").length === 0) return [call.history()];
  const report = linesOf(call.git?.ask(["fsck", "--unreachable", "--connectivity-only", "--no-progress"]));
  const commits = report?.flatMap((line) => /^unreachable commit (\w+)/.exec(line)?.[1] ?? []);
  return [call.history(), ...forgotten(call, commits, "left over")];
};

/** A new checkout, whose files are copies of what `source` has committed. */
export function newCheckout(call: RepositoryCall, word: Word, source?: Git | "remote"): Effect[] {
  const { files } = call.disk;
  const { places, isCertain } = files.locate(word, call, "follow");
  if (!isCertain) return changeEffects(files, word, call, { how: "append" });
  return places.flatMap((place) => {
    files.layout.plan(place.path, { kind: "directory" });
    files.layout.plan(join(place.path, ".git"), { kind: "directory" });
    files.layout.plan(join(place.path, ".git/config"), { kind: "file" });
    // What a remote holds may be a link to anywhere, though it brings no hooks or settings.
    if (source === "remote") files.layout.planUnpacking(place.path);
    else if (source) mirror(call, source, place.path);
    return [{ kind: "write", how: "write", ...place, tree: "surveyed" }, ...suppliedBelow(files, place.path)];
  });
}

/** Rules hold in a new worktree from the next call on. Until then, its guarded files stand for their originals. */
function mirror({ disk }: RepositoryCall, source: Git, directory: string): void {
  const { layout, surveyor } = disk.files;
  for (const { path, kind } of source.tracked() ?? []) {
    const target = `${source.checkout.root}/${path}`;
    if (kind === "link") layout.plan(join(directory, path), { kind: "unknown" });
    else if (surveyor.guarded(target, "read")) layout.plan(join(directory, path), { kind: "link", target });
  }
}

const addWorktree: Handler = (call) => {
  const [path, start] = call.operands;
  const lost = call.has("-B") ? dropRefs(call, "refs/heads/", call.values("-B"), start?.text ?? "HEAD") : [];
  return [call.history(), ...(path ? newCheckout(call, path, call.git) : []), ...lost];
};

function worktreeNamed(call: RepositoryCall, { text }: Word): string {
  const path = call.disk.realPath(pathFrom(call.cwd, text));
  const others = linesOf(call.git?.ask(["worktree", "list", "--porcelain"]))?.flatMap(
    (line) => /^worktree (.*)/.exec(line)?.[1] ?? [],
  );
  return others?.find((other) => other.endsWith(`/${text}`) || basename(other) === text) ?? path;
}

const removeWorktree: Handler = (call) => {
  const [word] = call.operands;
  if (word?.kind !== "known") return [call.history(), ...unknownLoss(call, "uncommitted work")];
  const { work, disk } = call;
  const path = worktreeNamed(call, word);
  const checkout = findCheckout(path);
  // The protected files of a checkout that goes as a whole configure nothing that remains.
  const writes = changePlace(disk.files, { path }, { how: "remove", recursive: true }).filter(
    (effect) =>
      effect.kind !== "write" ||
      !isProtected(work.site, effect.path) ||
      disk.files.surveyor.isRuled(effect.path, "write"),
  );
  if (checkout?.root !== path) return [call.history(), ...writes];
  const git = work.gitOf(checkout);
  // Unforced, git refuses to lose anything but ignored files.
  const lost = work
    .status(git, [], "ignored")
    ?.filter(
      (file) => (call.has("--force") || file.state === "ignored") && !isMadeAgain(git, file) && !work.isSaved(file),
    );
  const head = git.branch() === undefined ? git.commitOf("HEAD") : undefined;
  return [call.history(), ...writes, ...work.discard(pathsOf(lost), path), ...lostCommits(call, head ? [head] : [])];
};

const moveWorktree: Handler = (call) => [call.history(), ...call.operands.flatMap((word) => newCheckout(call, word))];

const init: Handler = (call) => {
  const [word] = call.operands;
  const path = word?.kind === "known" ? call.disk.realPath(pathFrom(call.cwd, word.text)) : call.cwd;
  // The hooks and settings of a bare repository have no protected names.
  if (call.has("--bare")) call.work.noteChanged(join(path, "HEAD"));
  return [
    ...(word ? call.disk.effectsOf({ kind: "write", path: word, keeps: true }, call.cwd) : []),
    { kind: "write", how: "history", path: join(path, ".git") },
  ];
};

/** The commands that change refs, worktrees and the object store. */
export const refs: Readonly<Record<string, Handler>> = {
  branch,
  tag,
  init,
  "update-ref": updateRef,
  "symbolic-ref": symbolicRef,
  "reflog expire, reflog delete, reflog drop": expire,
  "gc, prune": collect,
  "worktree add": addWorktree,
  "worktree remove": removeWorktree,
  "worktree move": moveWorktree,
  "filter-branch, filter-repo": (call) => [call.history(), ...unknownLoss(call, "the history that it rewrites")],
  "hash-object": (call) => (call.has("-w") ? [call.history()] : []),
};
