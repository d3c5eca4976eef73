// Writes a point's two ends.

import { collectIfDue } from "../store/collect.js";
import type { Contents } from "../store/contents.js";
import { addPoint, newestNumber, type Occasion, type Point, savePoint } from "../store/points.js";
import { Snapshots } from "../store/snapshots.js";
import { dayOfUse } from "../store/store.js";
import type { Scan, Scanner } from "./scanner.js";

/** Takes a snapshot that `keep` stores a reference to. If contents were collected meanwhile, it may lack some. */
export async function scanAndKeep<Kept>(scanner: Scanner, keep: (scan: Scan, kept?: Kept) => Kept): Promise<Kept> {
  for (let kept: Kept | undefined; ; ) {
    const scan = await scanner.scan();
    kept = keep(scan, kept);
    if (scanner.store.generation() === scan.generation) return kept;
  }
}

export function beginPoint(scanner: Scanner, occasion: Occasion): Promise<{ point: Point; scan: Scan }> {
  const { store, extent, isWhole } = scanner;
  const atMs = Date.now();
  return scanAndKeep<{ point: Point; scan: Scan }>(scanner, (scan, kept) => {
    const draft = { ...occasion, atMs, day: dayOfUse(store.stateDir), isWhole, before: scan.snapshot, extent };
    const point = kept ? { ...draft, number: kept.point.number } : addPoint(store, draft);
    if (kept) savePoint(store, point);
    return { point, scan };
  });
}

const differ = (contents: Contents, before: string, after: string): boolean =>
  before !== after && !new Snapshots(contents).between(before, after).next().done;

/** With `later`, it is for the caller to collect. */
export async function endPoint(scanner: Scanner, point: Point, collects?: "later"): Promise<Point> {
  const { store } = scanner;
  const atMs = Date.now();
  const ended = await scanAndKeep(scanner, ({ snapshot }) => {
    const hasChanges = differ(store.contents, point.before, snapshot);
    const whole = {
      ...point,
      extent: undefined,
      end: { after: snapshot, atMs, number: newestNumber(store), hasChanges },
    };
    savePoint(store, whole);
    return whole;
  });
  if (!collects) await collectIfDue(store, ended);
  return ended;
}
