// Two commands that run at once see each other's changes. This tells whose each one is.
import { stateOf } from "./entries.js";
import type { Point } from "./points.js";
import type { Difference, Snapshots } from "./snapshots.js";

const startOf = (point: Point): number => point.sinceNumber ?? point.number;
const endOf = (point: Point): number => point.end?.number ?? Infinity;

/** A call that named its files is a surer author than code, and code that ran briefly than code that ran throughout. */
function isSurer(other: Point, point: Point): boolean {
  if (!other.end || other.isShared || other.number === point.number) return false;
  if (endOf(other) < startOf(point) || startOf(other) > endOf(point)) return false;
  if (point.isShared || other.isWhole !== point.isWhole) return point.isShared === true || point.isWhole;
  return other.number > point.number && other.end.atMs < (point.end?.atMs ?? Infinity);
}

/** A point's differences, less those that other calls made meanwhile. `theirs` may have been either's. */
export function authored(
  snapshots: Snapshots,
  point: Point,
  after: string,
  all: readonly Point[],
): { own: Difference[]; theirs: Difference[] } {
  const own = new Map([...snapshots.between(point.before, after)].map((each) => [each.path, each]));
  const theirs: Difference[] = [];
  for (const other of own.size === 0 ? [] : all.filter((each) => isSurer(each, point)).reverse()) {
    for (const made of snapshots.between(other.before, other.end?.after ?? other.before)) {
      const seen = own.get(made.path);
      // Either of this point's snapshots may have caught the other call's write half done.
      const endsLater = !other.isWhole && (other.end?.atMs ?? 0) >= (point.end?.atMs ?? Infinity);
      if (!seen || (!endsLater && stateOf(seen.after) !== stateOf(made.after))) continue;
      if (other.number <= startOf(point) || stateOf(seen.before) === stateOf(made.before)) own.delete(made.path);
      else own.set(made.path, { ...seen, after: made.before });
      if (other.isWhole && !point.isShared && !own.has(made.path)) theirs.push(seen);
    }
  }
  return { own: [...own.values()], theirs };
}
