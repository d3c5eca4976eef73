// Keeps the store within its bounds.
import { appendFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { roomIn, UNDO_LIMITS } from "../../analysis/files/unsavable.js";
import { entryAt, namesIn, textAt } from "../../platform/files.js";
import { formerStoresIn } from "./format-1.js";
import { Needs, snapshotsOf } from "./needs.js";
import { numbersIn, type Point, pointFile, pointsIn, readPoint } from "./points.js";
import { dayOfUse, MAX_AGE_DAYS, rewrite, Store } from "./store.js";

export interface Bounds {
  readonly points: number;
  /** Of what only the points need, and the workspace no longer holds. */
  readonly bytes: number;
}

const BOUNDS: Bounds = { points: 1000, bytes: UNDO_LIMITS.bytes };
/** Of points that changed nothing. */
const IDLE_POINTS = 20;
const LATEST_SNAPSHOTS = 4;
const PRUNED_SESSIONS = 500;
const EVERY = { points: 100, bytes: 64 * 2 ** 20 };
const DRAFT_LIFETIME_MS = 60 * 60_000;

const remove = (path: string): void => rmSync(path, { recursive: true, force: true });
const growthFile = ({ directory }: Store): string => `${directory}/growth`;
const prunedFile = ({ directory }: Store): string => `${directory}/pruned`;

/** Where the copies go that undo leaves when it keeps a file. They last as long as their point. */
export const keptDirOf = ({ directory }: Store, number: number): string => `${directory}/kept/${number}`;

/** The agent sessions that have lost a point. */
export const prunedSessions = (store: Store): string[] => textAt(prunedFile(store))?.split("\0") ?? [];

/** The day of the last collection, then the bytes that each point since has added. */
const growthOf = (store: Store): number[] => textAt(growthFile(store))?.split("\n").map(Number) ?? [];

/** Each day of use, every so many points, and whenever much has been copied. */
export async function collectIfDue(store: Store, { day, number }: Pick<Point, "day" | "number">): Promise<void> {
  const { contents } = store;
  const [lastDay, ...grown] = growthOf(store);
  const added = contents.addedBytes;
  contents.addedBytes = 0;
  const bytes = grown.reduce((sum, each) => sum + each, added);
  const hasGrown = added > 0 && !(bytes < Math.min(EVERY.bytes, roomIn(store.directory) / 4));
  if (lastDay === undefined && number <= 1) rewrite(growthFile(store), `${day}\n${added}`);
  else if (lastDay !== day || (number > 0 && number % EVERY.points === 0) || hasGrown) await collect(store);
  else if (added > 0) appendFileSync(growthFile(store), `\n${added}`);
}

function latestIn({ directory }: Store): string[] {
  const files = namesIn(`${directory}/latest`).map((name) => `${directory}/latest/${name}`);
  files.sort((a, b) => (entryAt(b)?.mtimeMs ?? 0) - (entryAt(a)?.mtimeMs ?? 0));
  files.splice(LATEST_SNAPSHOTS).forEach(remove);
  return files.flatMap((file) => textAt(file) ?? []);
}

/** Newest first. The newest point that changed something is kept whatever its size. */
function chooseKept(store: Store, needs: Needs, sizes: ReadonlyMap<string, number>, bounds: Bounds): Set<number> {
  const today = dayOfUse(store.stateDir);
  const stored = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  let room = Math.min(bounds.bytes, (roomIn(store.directory) + stored) / 2);
  let changing = 0;
  const kept = new Set<number>();
  for (const [index, point] of pointsIn(store).reverse().entries()) {
    const isIdle = point.end?.hasChanges === false;
    if (isIdle && index >= IDLE_POINTS) continue;
    if (index > 0 && (changing >= bounds.points || today - point.day > MAX_AGE_DAYS)) break;
    const names = needs.add(snapshotsOf(point));
    const bytes = names.reduce((sum, name) => sum + (sizes.get(name) ?? 0), 0);
    if (bytes > room && index > 0 && (isIdle || changing > 0)) {
      for (const name of names) needs.names.delete(name);
      if (isIdle) continue;
      break;
    }
    room -= bytes;
    changing += Number(!isIdle);
    kept.add(point.number);
  }
  return kept;
}

function prune(store: Store, numbers: readonly number[]): void {
  const sessions = new Set(prunedSessions(store));
  for (const number of numbers) {
    const point = readPoint(store, number);
    if (!point) store.noteDamage();
    if (point?.session && point.end?.hasChanges !== false) sessions.add(point.session);
    remove(pointFile(store, number));
    remove(keptDirOf(store, number));
  }
  if (sessions.size > 0) rewrite(prunedFile(store), [...sessions].slice(-PRUNED_SESSIONS).join("\0"));
}

/**
 * Snapshots are taken with no lock, so one may be counting on a name that is about to go. The names are moved away,
 * the generation is changed, and only then are the points read again: a snapshot whose point comes later than that
 * sees the new generation, and is taken again.
 */
function sweep(store: Store, needs: Needs, unneeded: readonly string[]): void {
  const { contents } = store;
  const bin = `${store.directory}/bin`;
  mkdirSync(bin, { recursive: true });
  for (const name of unneeded) renameSync(contents.pathOf(name), `${bin}/${name}`);
  const binned = new Set(namesIn(bin));
  if (binned.size === 0) return;
  store.nextGeneration();
  const snapshots = [...latestIn(store), ...pointsIn(store).flatMap(snapshotsOf)];
  // A listing that comes back may name more that must.
  for (let again = needs; ; again = new Needs(contents)) {
    again.add(snapshots);
    const wanted = [...binned].filter((name) => again.names.has(name) && binned.delete(name));
    if (wanted.length === 0) break;
    for (const name of wanted) renameSync(`${bin}/${name}`, contents.pathOf(name));
  }
  remove(bin);
}

function removeAbandoned({ stateDir, directory }: Store): void {
  const today = dayOfUse(stateDir);
  for (const other of Store.all(stateDir).filter((each) => each.directory !== directory)) {
    const day = readPoint(other, numbersIn(other).at(-1) ?? 0)?.day ?? growthOf(other)[0] ?? today;
    if (today - day > MAX_AGE_DAYS) remove(other.directory);
  }
  // Days are counted from the first use of this format.
  if (today > MAX_AGE_DAYS) for (const { gitDir } of formerStoresIn(stateDir)) remove(gitDir);
}

/** Drops the points that are too old or too many, and then the contents that no point needs. */
export async function collect(store: Store, bounds: Bounds = BOUNDS): Promise<void> {
  const { lock } = await import("proper-lockfile");
  const release = await lock(`${store.directory}/contents`, { stale: 60_000, onCompromised: () => undefined }).catch(
    () => undefined,
  );
  if (!release) return;
  try {
    const sizes = new Map<string, number>();
    for (const name of namesIn(store.contents.directory)) {
      const stats = entryAt(store.contents.pathOf(name));
      const isInUse = name.startsWith("draft-") && Math.abs(Date.now() - (stats?.ctimeMs ?? 0)) < DRAFT_LIFETIME_MS;
      // A link takes no room while the repository has the file too.
      if (stats && !isInUse) sizes.set(name, stats.nlink > 1 ? 0 : stats.blocks * 512);
    }
    // The newest may be half written.
    const numbers = numbersIn(store).slice(0, -1);
    const needs = new Needs(store.contents);
    needs.add(latestIn(store));
    const kept = chooseKept(store, needs, sizes, bounds);
    prune(
      store,
      numbers.filter((number) => !kept.has(number)),
    );
    sweep(
      store,
      needs,
      [...sizes.keys()].filter((name) => !needs.names.has(name)),
    );
    rewrite(growthFile(store), String(dayOfUse(store.stateDir)));
    removeAbandoned(store);
  } finally {
    await release().catch(() => undefined);
  }
}
