// Decides, for each thing that some commands changed, whether it can go back without losing anyone else's work.
import { readdirSync } from "node:fs";
import { UNSAVED_BECAUSE } from "../../analysis/files/unsavable.js";
import { remembered } from "../../model/memory.js";
import { toBytes } from "../../platform/bytes.js";
import { ancestorsOf } from "../../platform/files.js";
import { isDatabase, isSharedMemory, mainFileOf, withJournals } from "../databases.js";
import { type FileEntry, onDisk } from "../store/entries.js";
import type { Difference } from "../store/snapshots.js";
import { type Change, gitValue, keyOf, stateOfValue, type Value } from "./change.js";
import { holdsSameData } from "./database.js";
import { branchIn, type GitState, presentGitState } from "./git-state.js";
import { type Action, isCarriedOut, type Repair } from "./repair.js";
import { holdRepositories } from "./repositories.js";
import type { Workbench } from "./workbench.js";

export interface Wish {
  /** Oldest first. */
  readonly changes: readonly Change[];
  /** What the same agent session changed afterwards, oldest first. */
  readonly later: readonly Difference[];
  readonly force: boolean;
}

const CHANGED_SINCE = "it has been changed since";

async function presentOf(
  bench: Workbench,
  changes: readonly Change[],
): Promise<(change: Pick<Change, "path" | "git">) => Value> {
  const { snapshot } = await bench
    .scanner({ trees: [], names: changes.flatMap(({ path, git }) => (git ? [] : withJournals(path))) })
    .scan();
  const states = new Map<string, GitState | undefined>();
  for (const gitDir of new Set(changes.flatMap(({ git }) => git?.gitDir ?? [])))
    states.set(gitDir, await presentGitState(gitDir, bench.env).catch(() => undefined));
  return ({ path, git }) =>
    git ? gitValue(states.get(git.gitDir)?.get(`${git.part} ${git.name}`)) : bench.snapshots.at(snapshot, path);
}

const actionFor = (target: Value, now: Value): Action =>
  target === undefined ? "remove" : now === undefined ? "restore" : "revert";

/** `history` is one thing's changes by the commands to undo, and `later` those by the same session afterwards. */
function repairFor(
  history: readonly Change[],
  later: readonly Difference[],
  now: Value,
  force: boolean,
): Repair | undefined {
  const sure = history.filter(({ doubt }) => force || doubt === undefined);
  const first = sure[0] ?? history[0];
  if (!first) return undefined;
  const last = sure.at(-1)?.after ?? undefined;
  const { path, git, snapshot, number, before: target } = first;
  const base = { path, git, snapshot, number, target, made: last === "unseen" ? now : last, now };
  if (target?.kind === "left-out" && target.why === "generated")
    return now ? undefined : { ...base, action: "rebuild", why: "build output and dependencies are not saved" };
  if (stateOfValue(target) === stateOfValue(now)) return undefined;
  if (sure.length === 0) return { ...base, action: "leave", why: first.doubt, isDisputed: true };
  if (target?.kind === "left-out") {
    if (target.why === "secret") return { ...base, action: "keep", why: "secrets are not saved" };
    return {
      ...base,
      action: "keep",
      why: `it was not saved, since ${UNSAVED_BECAUSE[target.why as keyof typeof UNSAVED_BECAUSE]}`,
    };
  }
  // A test's fixture counts as a secret once it has been changed, and must go back all the same.
  const isSecret = now?.kind === "left-out" && now.why === "secret";
  if (isSecret && !target) return { ...base, action: "leave", why: "undo removes no secret" };

  const known = new Set([stateOfValue(target)]);
  let isOthers = false;
  for (const { before, after } of [...sure, ...later]) {
    isOthers ||= !known.has(stateOfValue(before));
    known.add(stateOfValue(after === "unseen" ? now : after));
  }
  // Bringing back what is gone takes nothing from anyone, unless they meant it to go.
  isOthers = (isOthers && now !== undefined) || !known.has(stateOfValue(now));
  if (isOthers && !force) return { ...base, action: "keep", why: CHANGED_SINCE, isDisputed: true };
  if (now?.kind === "left-out" && !isSecret && !force)
    return { ...base, action: "keep", why: "what is there now cannot be saved", isDisputed: true };
  const why =
    stateOfValue(base.made) === stateOfValue(now)
      ? undefined
      : isOthers
        ? CHANGED_SINCE
        : "a later command changed it too";
  return { ...base, action: actionFor(target, now), why };
}

/** A database's files go back together or not at all. SQLite moves pages between them with no change to the data. */
async function joinDatabases(
  bench: Workbench,
  repairs: Map<string, Repair>,
  wish: Wish,
  nowAt: (path: string) => Value,
): Promise<void> {
  const changes = new Map(wish.changes.map((change) => [keyOf(change), change]));
  const disputed = [...repairs.values()].filter(
    ({ git, why, action }) => !git && action === "keep" && why === CHANGED_SINCE,
  );
  for (const main of new Set(disputed.map(({ path }) => mainFileOf(path)))) {
    const files = withJournals(main);
    const made = files.map((path) => changes.get(path)?.after);
    const wasDeleted = repairs.get(main)?.action === "restore";
    if (!wasDeleted && !isDatabase(main)) continue;
    const isUnchanged = wasDeleted || (await holdsSameData(bench, made, files.map(nowAt)));
    for (const repair of files.flatMap((path) => repairs.get(path) ?? [])) {
      const settled = isUnchanged
        ? { action: actionFor(repair.target, repair.now), why: undefined }
        : { action: "keep" as const, why: CHANGED_SINCE };
      repairs.set(repair.path, { ...repair, ...settled, isDisputed: !isUnchanged });
    }
  }
}

/** HEAD stays on a branch that has moved since, or the work tree would no longer match it. */
function holdHeads(repairs: Map<string, Repair>): void {
  for (const [key, repair] of repairs) {
    const branch = repair.git?.name === "HEAD" && repair.now?.kind === "git" ? branchIn(repair.now.value) : undefined;
    if (!repair.git || branch === undefined || !isCarriedOut(repair)) continue;
    if (repairs.get(keyOf({ path: "", git: { ...repair.git, name: branch } }))?.action === "keep")
      repairs.set(key, { ...repair, action: "keep", why: "its branch has been changed since", isDisputed: true });
  }
}

function namesOnDisk(path: string): string[] {
  try {
    return readdirSync(onDisk(path), "latin1").filter((name) => !isSharedMemory(`${path}/${name}`));
  } catch {
    return [];
  }
}

/** A directory can go only once it is empty, and nothing can come back below what is no directory. */
function clearTheWay(repairs: Map<string, Repair>, nowAt: (path: string) => Value): void {
  const files = [...repairs.values()].filter((repair) => !repair.git && isCarriedOut(repair));
  files.sort((a, b) => b.path.length - a.path.length);
  for (const repair of files.filter(({ now, target }) => now?.kind === "directory" && target?.kind !== "directory")) {
    if (namesOnDisk(repair.path).every((name) => repairs.get(`${repair.path}/${name}`)?.action === "remove")) continue;
    repairs.set(repair.path, {
      ...repair,
      action: repair.target ? "keep" : "leave",
      why: "it is a directory that holds other files",
    });
  }
  const blocks = new Map<string, boolean>();
  const isInTheWay = (path: string): boolean =>
    remembered(blocks, path, () => {
      const repair = repairs.get(path);
      const kind = (repair && isCarriedOut(repair) ? repair.target : nowAt(path))?.kind;
      return kind !== undefined && kind !== "directory";
    });
  for (const repair of files.reverse().filter(({ target, path }) => target && ancestorsOf(path).some(isInTheWay)))
    repairs.set(repair.path, { ...repair, action: "keep", why: "something that is no directory is in its way" });
}

async function checkContents(bench: Workbench, repairs: Map<string, Repair>): Promise<void> {
  const bySnapshot = new Map<string | undefined, FileEntry[]>();
  for (const { snapshot, target } of repairs.values())
    if (target?.kind === "file") remembered(bySnapshot, snapshot, () => []).push(target);
  for (const [snapshot, entries] of bySnapshot) if (snapshot !== undefined) await bench.unpack(snapshot, entries);
  for (const [key, repair] of repairs) {
    if (repair.target?.kind === "file" && !bench.has(repair.target))
      repairs.set(key, { ...repair, action: "keep", why: "its saved copy is damaged or gone", isDisputed: false });
  }
}

export async function planRepairs(bench: Workbench, wish: Wish): Promise<Repair[]> {
  if (wish.changes.length === 0) return [];
  const nowOf = await presentOf(bench, wish.changes);
  const nowAt = (path: string): Value => nowOf({ path });
  const histories = new Map<string, Change[]>();
  const later = new Map<string, Difference[]>();
  for (const change of wish.changes) remembered(histories, keyOf(change), () => []).push(change);
  for (const each of wish.later) remembered(later, each.path, () => []).push(each);
  const repairs = new Map<string, Repair>();
  for (const [key, history] of histories) {
    const repair = history[0] && repairFor(history, later.get(key) ?? [], nowOf(history[0]), wish.force);
    if (repair) repairs.set(key, repair);
  }
  await joinDatabases(bench, repairs, wish, nowAt);
  holdRepositories(repairs, { ...wish, workspaces: bench.site.workspaces.map(toBytes), nowAt });
  await checkContents(bench, repairs);
  holdHeads(repairs);
  clearTheWay(repairs, nowAt);
  return [...repairs.values()];
}
