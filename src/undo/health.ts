// What `doctor` says of undo.
import { rmSync } from "node:fs";
import { lastUnsaved, type Unsaved } from "../analysis/files/unsavable.js";
import type { Site } from "../model/site.js";
import { entryAt, namesIn, textAt } from "../platform/files.js";
import { LINKED_FROM_BYTES } from "./store/contents.js";
import { Needs, snapshotsOf } from "./store/needs.js";
import { numbersIn, pointsIn } from "./store/points.js";
import { dayOfUse, MAX_AGE_DAYS, mendedFile, Store } from "./store/store.js";

export interface UndoHealth {
  readonly points: number;
  readonly bytes: number;
  /** Some points lack saved content. They are named when they are undone. */
  readonly isDamaged: boolean;
  /** When damage was last found and the store went on afresh, if that was lately. */
  readonly mendedAt?: string;
  readonly unsaved: readonly Unsaved[];
}

/** A link has the time of git's own file. */
function isWhole({ contents }: Store, name: string): boolean {
  const stats = entryAt(contents.pathOf(name));
  return (
    contents.isSealed(name) || (stats !== undefined && stats.size >= LINKED_FROM_BYTES && (stats.mode & 0o200) === 0)
  );
}

function lastMended(stateDir: string): string | undefined {
  const [day, at] = textAt(mendedFile(stateDir))?.split("\n").at(-1)?.split(" ") ?? [];
  return at !== undefined && dayOfUse(stateDir) - Number(day) <= MAX_AGE_DAYS ? at : undefined;
}

/** Checks this repository's store. After damage, the next point trusts nothing that was saved before. */
export function checkUndo(site: Site): UndoHealth {
  const store = Store.of(site);
  const unsaved = lastUnsaved(site);
  if (!entryAt(store.directory)) return { points: 0, bytes: 0, isDamaged: false, unsaved };
  store.prepare();
  store.generation();
  const points = pointsIn(store);
  const needs = new Needs(store.contents);
  const latest = namesIn(`${store.directory}/latest`).map((name) => `${store.directory}/latest/${name}`);
  needs.add([...latest.map((file) => textAt(file) ?? ""), ...points.flatMap(snapshotsOf)]);
  const names = [...needs.names].filter((name) => !name.endsWith("/"));
  const isDamaged =
    needs.isDamaged || numbersIn(store).length > points.length || !names.every((name) => isWhole(store, name));
  if (isDamaged && latest.length > 0) {
    for (const file of latest) rmSync(file, { recursive: true, force: true });
    store.nextGeneration();
  }
  if (isDamaged && (latest.length > 0 || lastMended(site.stateDir) === undefined)) store.noteDamage();
  return {
    points: points.filter(({ end }) => end?.hasChanges !== false).length,
    bytes: names.reduce((sum, name) => sum + (entryAt(store.contents.pathOf(name))?.size ?? 0), 0),
    isDamaged,
    mendedAt: lastMended(site.stateDir),
    unsaved,
  };
}
