import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { entryAt, namesIn, replaceFile } from "../platform/files.js";
import { randomId } from "../platform/hash.js";
import type { Snapshot } from "./snapshot.js";
import { gitFor, MAX_AGE_MS, type Store } from "./store.js";

const MAX_POINTS = 50;
const COLLECT_EVERY_MS = 60 * 60_000;

/** What a point was taken for. The work trees of one command share it. */
export interface Occasion {
  /** Sorts by time. */
  readonly id: string;
  readonly atMs: number;
  /** Redacted and abridged. */
  readonly command: string;
}

export interface Point extends Occasion, Pick<Snapshot, "commit" | "leftOut"> {
  /** When the command ended, where Sallyport saw that. Files that appeared in between are the command's. */
  readonly untilMs?: number;
}

export function occasionOf(command: string): Occasion {
  const atMs = Date.now();
  return { id: `${atMs.toString(36).padStart(9, "0")}-${randomId(3)}`, atMs, command };
}

const fileOf = (store: Store, id: string): string => `${store.gitDir}/points/${id}`;

const idsIn = (store: Store): string[] =>
  namesIn(`${store.gitDir}/points`)
    .filter((name) => !name.includes("."))
    .sort();

/** Undefined where another process has just pruned it. */
function readPoint(store: Store, id: string): Point | undefined {
  try {
    return JSON.parse(readFileSync(fileOf(store, id), "utf8"));
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export const pointsIn = (store: Store): Point[] => idsIn(store).flatMap((id) => readPoint(store, id) ?? []);

/** Frees what no point needs. The delay spares the objects of a snapshot that is being taken meanwhile. */
async function collectGarbage(store: Store): Promise<void> {
  const refs = `${store.gitDir}/refs/points`;
  if (Date.now() - (entryAt(refs)?.mtimeMs ?? 0) < COLLECT_EVERY_MS) return;
  mkdirSync(refs, { recursive: true });
  const needed = new Set(pointsIn(store).map(({ commit }) => commit));
  for (const commit of needed) writeFileSync(`${refs}/${commit}`, `${commit}\n`);
  for (const commit of namesIn(refs)) if (!needed.has(commit)) rmSync(`${refs}/${commit}`, { force: true });
  await gitFor(store)(["prune", "--expire=1.hour.ago"]);
}

/** Adds a point and prunes old ones. The returned function notes that the command has ended. */
export async function addPoint(store: Store, occasion: Occasion, { commit, leftOut }: Snapshot): Promise<() => void> {
  const point: Point = { ...occasion, commit, leftOut };
  const earlier = idsIn(store).filter((id) => id < point.id);
  replaceFile(fileOf(store, point.id), JSON.stringify(point));

  // A command that changed nothing needs no point, and must not push out one that did.
  const last = earlier.at(-1);
  const repeated = last !== undefined && readPoint(store, last)?.commit === commit ? earlier.splice(-1) : [];
  const isOld = (id: string, index: number): boolean =>
    earlier.length - index >= MAX_POINTS || point.atMs - Number.parseInt(id, 36) > MAX_AGE_MS;
  const old = earlier.filter(isOld);
  for (const id of [...repeated, ...old]) rmSync(fileOf(store, id), { force: true });
  if (old.length > 0) await collectGarbage(store);

  return () => {
    if (entryAt(store.gitDir))
      replaceFile(fileOf(store, point.id), JSON.stringify({ ...point, untilMs: Date.now() + 1 }));
  };
}
