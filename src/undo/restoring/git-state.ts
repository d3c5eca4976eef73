// A repository's refs, index and stash. Git rewrites their files with no change of meaning, so undo goes by the meaning.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Environment } from "../../model/site.js";
import { fromBytes, toBytes } from "../../platform/bytes.js";
import { entryAt } from "../../platform/files.js";
import { type Git, gitIn, joinRecords, splitRecords } from "../../platform/git.js";
import { nameOf, parentOf } from "../../platform/paths.js";
import { onDisk } from "../store/entries.js";
import type { Workbench } from "./workbench.js";

/** One ref, one path in the index or one stash entry. `objects` stands for object files that were lost. */
export interface GitItem {
  readonly gitDir: string;
  readonly part: "ref" | "index" | "stash" | "objects";
  readonly name: string;
}

/** By `part` and `name`, with a space between. */
export type GitState = Map<string, string>;

/** The files of a git directory that hold its state, from the directory. */
export const STATE_FILE = /^(?:HEAD|index|sharedindex\.\w+|packed-refs|(?:refs|reftable)(?:\/.*)?|logs\/refs\/stash)$/s;

const STASH_LOG = "logs/refs/stash";
const SYMBOLIC = "ref: ";

export const gitAt = (gitDir: string, env: Environment): Git =>
  gitIn(fromBytes(gitDir), env, { GIT_DIR: fromBytes(gitDir), GIT_WORK_TREE: fromBytes(gitDir) });

const linesIn = (text: string): string[] => text.split("\n").filter(Boolean);

/** Oldest first, each as `ID WHO WHEN<tab>MESSAGE`. */
function stashesIn(gitDir: string): string[] {
  const log = onDisk(`${gitDir}/${STASH_LOG}`);
  return linesIn(entryAt(log) ? readFileSync(log, "latin1") : "").map((line) => line.slice(line.indexOf(" ") + 1));
}

const idIn = (value: string): string => value.split(" ", 1)[0] ?? "";

/** A linked worktree has only its HEAD and its index to itself. Throws where git cannot read the directory. */
async function readGitState(gitDir: string, env: Environment, isLinked: boolean): Promise<GitState> {
  const git = gitAt(gitDir, env);
  const [refs, index, branch, commit] = await Promise.all([
    isLinked ? "" : git(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]),
    git(["ls-files", "--stage", "-t", "-z"]),
    git(["symbolic-ref", "--quiet", "HEAD"]).catch(() => ""),
    git(["rev-parse", "--quiet", "--verify", "HEAD"]).catch(() => ""),
  ]);
  const state: GitState = new Map([["ref HEAD", branch ? SYMBOLIC + branch.trim() : commit.trim()]]);
  const stashes = stashesIn(gitDir);
  for (const [name, id = "", target] of linesIn(refs).map((line) => line.split(" "))) {
    if (name !== "refs/stash" || stashes.length === 0) state.set(`ref ${name}`, target ? SYMBOLIC + target : id);
  }
  for (const record of splitRecords(index)) {
    const tab = record.indexOf("\t");
    const key = `index ${record.slice(tab + 1)}`;
    state.set(key, `${state.get(key) ?? ""}${record.slice(0, tab)}\n`);
  }
  for (const line of stashes) state.set(`stash ${idIn(line)}`, line);
  return state;
}

/** The state in a snapshot, read from a copy of its files. */
export async function savedGitState(bench: Workbench, snapshot: string, gitDir: string): Promise<GitState> {
  const { snapshots } = bench;
  const copy = toBytes(bench.newGitDirectory());
  const isLinked = snapshots.at(snapshot, `${gitDir}/commondir`) !== undefined;
  const config = snapshots.at(snapshot, `${isLinked ? parentOf(parentOf(gitDir)) : gitDir}/config`);
  if (config?.kind === "file") bench.write(config, onDisk(`${copy}/config`));
  for (const [name, top] of snapshots.inside(snapshots.at(snapshot, gitDir))) {
    if (!STATE_FILE.test(name) && name !== "logs") continue;
    for (const [path, entry] of [[name, top] as const, ...snapshots.below(top, name)]) {
      if (!STATE_FILE.test(path) || entry.kind === "directory") continue;
      if (entry.kind !== "file") throw new Error(`${path} was not saved`);
      mkdirSync(onDisk(parentOf(`${copy}/${path}`)), { recursive: true });
      rmSync(onDisk(`${copy}/${path}`), { force: true });
      bench.write(entry, onDisk(`${copy}/${path}`));
    }
  }
  return readGitState(copy, bench.env, isLinked);
}

export const presentGitState = (gitDir: string, env: Environment): Promise<GitState> =>
  readGitState(gitDir, env, entryAt(onDisk(`${gitDir}/commondir`)) !== undefined);

/** The branch that HEAD's value names. */
export const branchIn = (value: string | undefined): string | undefined =>
  value?.startsWith(SYMBOLIC) ? value.slice(SYMBOLIC.length) : undefined;

/** The objects that a value cannot do without. A submodule's commit is in another repository. */
export function objectsIn({ part }: GitItem, value: string | undefined): string[] {
  if (value === undefined || part === "objects" || branchIn(value)) return [];
  if (part !== "index") return [idIn(value)];
  return linesIn(value).flatMap((line) => (line.includes(" 160000 ") ? [] : (line.split(" ")[2] ?? [])));
}

export function describeGitItem({ gitDir, part, name }: GitItem, value: string | undefined): string {
  const where = nameOf(parentOf(gitDir)) === "worktrees" ? ` of the worktree ${nameOf(gitDir)}` : "";
  if (part === "objects") return "git's objects";
  if (part === "stash") return `the stash entry "${value?.split("\t")[1] ?? name}"`;
  if (part === "index") return `what is staged of ${name}${where}`;
  return name.replace(/^refs\/heads\//, "the branch ").replace(/^refs\/tags\//, "the tag ") + where;
}

export interface GitUpdate {
  readonly item: GitItem;
  readonly value: string | undefined;
  readonly present: string | undefined;
  /** The snapshot that `value` is from. */
  readonly snapshot?: string;
}

async function writeRef(git: Git, { item, value, present: now }: GitUpdate): Promise<void> {
  const name = fromBytes(item.name);
  const branch = branchIn(value);
  if (branch !== undefined) await git(["symbolic-ref", "-m", "sallyport undo", name, fromBytes(branch)]);
  else {
    const expected = now === undefined ? [""] : branchIn(now) ? [] : [now];
    await git([
      "update-ref",
      "--no-deref",
      "-m",
      "sallyport undo",
      ...(value ? [name, value] : ["-d", name]),
      ...expected,
    ]);
  }
}

async function writeIndex(git: Git, updates: readonly GitUpdate[]): Promise<void> {
  const lines = updates.flatMap(({ item: { name }, value, present: now }) => [
    ...(now === undefined ? [] : [`0 ${"0".repeat(now.split(" ")[2]?.length ?? 0)} 0\t${name}`]),
    ...linesIn(value ?? "").map((line) => `${line.slice(2)}\t${name}`),
  ]);
  await git(["update-index", "-z", "--index-info"], joinRecords(lines));
  const sparse = updates.filter(({ value }) => value?.startsWith("S ")).map(({ item }) => item.name);
  if (sparse.length > 0) await git(["update-index", "--skip-worktree", "-z", "--stdin"], joinRecords(sparse));
}

const timeOf = (stash: string): number => Number(/> (\d+) [+-]\d+\t/.exec(stash)?.[1]);

/** Git can only add at the top of the stash, so its log is written whole. `order` is a state that had them all. */
async function writeStashes(
  git: Git,
  gitDir: string,
  updates: readonly GitUpdate[],
  order: readonly string[],
): Promise<void> {
  const changed = new Set(updates.map(({ item }) => item.name));
  const rank = (stash: string): number => (order.includes(stash) ? order.indexOf(stash) : order.length);
  const stashes = [
    ...stashesIn(gitDir).filter((line) => !changed.has(idIn(line))),
    ...updates.flatMap(({ value }) => value ?? []),
  ];
  stashes.sort((a, b) => timeOf(a) - timeOf(b) || rank(a) - rank(b));
  const ids = stashes.map(idIn);
  const top = ids.at(-1);
  await git(["update-ref", ...(top ? ["--create-reflog", "refs/stash", top] : ["-d", "refs/stash"])]);
  const lines = stashes.map((line, index) => `${ids[index - 1] ?? "0".repeat(idIn(line).length)} ${line}\n`);
  if (top) writeFileSync(onDisk(`${gitDir}/${STASH_LOG}`), lines.join(""), "latin1");
}

/** Calls `attempt` for each group of updates that succeeds or fails together. */
export async function writeGitState<Update extends GitUpdate>(
  bench: Workbench,
  gitDir: string,
  updates: readonly Update[],
  attempt: (updates: readonly Update[], work: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const git = gitAt(gitDir, bench.env);
  const of = (part: GitItem["part"]): Update[] => updates.filter(({ item }) => item.part === part);
  // A ref that goes may be in the way of one that comes, as `a` is of `a/b`.
  const refs = of("ref").sort((a, b) => Number(a.value !== undefined) - Number(b.value !== undefined));
  for (const update of refs) await attempt([update], () => writeRef(git, update));
  if (of("index").length > 0) await attempt(of("index"), () => writeIndex(git, of("index")));
  const snapshot = of("stash")[0]?.snapshot;
  if (snapshot === undefined) return;
  await attempt(of("stash"), async () =>
    writeStashes(git, gitDir, of("stash"), [...(await savedGitState(bench, snapshot, gitDir)).values()]),
  );
}
