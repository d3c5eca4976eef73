import { ancestorsOf, entryAt } from "../platform/files.js";
import { missingAmong, splitRecords } from "../platform/git.js";
import type { Point } from "./points.js";
import { pathIn, type Snapshot } from "./snapshot.js";
import { gitFor, type Store, withUserObjects } from "./store.js";

/** File times come from a clock that lags by up to a tick. */
const CLOCK_TICK_MS = 10;

/** What undo does about one file. Paths are relative to the work tree, in git's bytes. */
export type Step =
  | { readonly action: "restore" | "revert"; readonly path: string; readonly mode: string; readonly blob: string }
  | { readonly action: "remove"; readonly path: string }
  | { readonly action: "keep"; readonly path: string; readonly why: string };

interface Difference {
  readonly path: string;
  /** From now to the point: `A` is missing now, `D` was missing then. */
  readonly status: string;
  readonly mode: string;
  readonly blob: string;
}

async function differences(store: Store, now: string, then: string): Promise<Difference[]> {
  const git = gitFor(store);
  const fields = splitRecords(await git(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules", now, then]));
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [, mode = "", , blob = "", status = ""] = field.split(" ");
    return { path: fields[index + 1] ?? "", status, mode, blob };
  });
}

/** How to bring a work tree from `now` back to the first of `points`, which run from then to the present. */
export async function planSteps(store: Store, now: Snapshot, points: readonly Point[]): Promise<Step[]> {
  const [then] = points;
  if (!then || then.commit === now.commit) return [];
  const unknownThen = new Set(then.leftOut);
  const unsavedNow = new Set(now.leftOut);
  const all = (await differences(store, now.commit, then.commit)).filter(({ path }) => !unknownThen.has(path));
  const added = new Set(all.filter(({ status }) => status === "D").map(({ path }) => path));
  const wanted = all.filter(({ status }) => status !== "D");
  // Committed files are not copied into the store, so they go when the repository does.
  const blobs = wanted.map(({ blob }) => blob);
  const missing = new Set(await missingAmong(gitFor(store, withUserObjects(store)), blobs));

  const isByCommand = (path: string): boolean => {
    const changedMs = entryAt(pathIn(store, path))?.ctimeMs ?? 0;
    return points.some(({ atMs, untilMs = 0 }) => changedMs >= atMs - CLOCK_TICK_MS && changedMs <= untilMs);
  };
  const removed = [...added].filter((path) => !unsavedNow.has(path) && isByCommand(path));

  /** Whether writing there would destroy something that the next undo could not bring back. */
  const isObstructed = ({ path, status }: Difference): boolean =>
    unsavedNow.has(path) ||
    [...(status === "A" ? [path] : []), ...ancestorsOf(path)].some(
      (place) => !added.has(place) && entryAt(pathIn(store, place))?.isDirectory() === false,
    );

  const restoring = wanted.map((difference): Step => {
    const { path, status, mode, blob } = difference;
    if (missing.has(blob)) return { action: "keep", path, why: "the repository no longer has its content" };
    if (isObstructed(difference)) return { action: "keep", path, why: "a secret, ignored or large file is in the way" };
    return { action: status === "A" ? "restore" : "revert", path, mode, blob };
  });
  return [...restoring, ...removed.map((path): Step => ({ action: "remove", path }))];
}
