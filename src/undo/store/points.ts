import { writeFileSync } from "node:fs";
import { systemCode } from "../../model/errors.js";
import { namesIn, textAt } from "../../platform/files.js";
import type { Extent } from "./entries.js";
import { rewrite, type Store } from "./store.js";

/** What a point is taken for. */
export interface Occasion {
  /** The hash of the ledger entry that cleared the call. */
  readonly id: string;
  /** Redacted and abridged. */
  readonly command: string;
  /** Both are absent for an undo. */
  readonly agent?: string;
  readonly session?: string;
  /** The root of the workspace in which it ran. */
  readonly root: string;
  /** It had no way to change git's history. */
  readonly keepsRefs?: boolean;
}

/** One command, with snapshots of what it could change from before and after it. */
export interface Point extends Occasion {
  /** Points are ordered by this, never by the clock. */
  readonly number: number;
  readonly atMs: number;
  /** See `dayOfUse`. */
  readonly day: number;
  /** It could have changed any file in the workspace, and not only those that it named. */
  readonly isWhole: boolean;
  /** It ran in the background or for long, so a person may have made some of its changes. */
  readonly isShared?: boolean;
  /** For a point that is recorded after the fact, the newest one when `before` was taken. */
  readonly sinceNumber?: number;
  readonly before: string;
  /** Until the command ends, what the snapshot after it must take in. */
  readonly extent?: Extent;
  readonly end?: {
    readonly after: string;
    readonly atMs: number;
    /** The newest point at that moment. Those up to it were taken while this command ran. */
    readonly number: number;
    /** The snapshots differ in something that undo covers. */
    readonly hasChanges: boolean;
  };
}

export const pointFile = (store: Store, number: number): string => `${store.directory}/points/${number}`;

/** In rising order. */
export const numbersIn = (store: Store): number[] =>
  namesIn(`${store.directory}/points`)
    .map(Number)
    .filter(Number.isSafeInteger)
    .sort((a, b) => a - b);

export const newestNumber = (store: Store): number => numbersIn(store).at(-1) ?? 0;

/** Undefined where it is damaged, or gone. */
export function readPoint(store: Store, number: number): Point | undefined {
  try {
    const point: Point = JSON.parse(textAt(pointFile(store, number)) ?? "");
    const isWellFormed = [point.id, point.command, point.root, point.before].every((each) => typeof each === "string");
    return isWellFormed && point.number === number && (point.end ?? point.extent) ? point : undefined;
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export const pointsIn = (store: Store, from = 0): Point[] =>
  numbersIn(store).flatMap((number) => (number >= from && readPoint(store, number)) || []);

export const savePoint = (store: Store, point: Point): void =>
  rewrite(pointFile(store, point.number), JSON.stringify(point));

/** Gives the point the next number, which two processes cannot both get. */
export function addPoint(store: Store, draft: Omit<Point, "number">): Point {
  for (let number = newestNumber(store) + 1; ; number++) {
    const point = { ...draft, number };
    try {
      writeFileSync(pointFile(store, number), JSON.stringify(point), { flag: "wx", mode: 0o600 });
      return point;
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
  }
}

/** Takes the command's text out of the points of these ledger entries. They can still be undone. */
export function blankPoints(stores: readonly Store[], ids: readonly string[]): void {
  for (const store of stores) {
    for (const point of pointsIn(store))
      if (ids.includes(point.id)) savePoint(store, { ...point, command: "[blanked]" });
  }
}
