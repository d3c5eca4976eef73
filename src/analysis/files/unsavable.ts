// What an undo point cannot hold. Destroying that loses it for good, so it is a discard.
import { statfsSync } from "node:fs";
import { type Effect, isCode } from "../../model/effect.js";
import type { Site } from "../../model/site.js";
import { ancestorsOf, entryAt, nameFor, textAt } from "../../platform/files.js";
import { expandHome, isWithin, overlap, pathFrom } from "../../platform/paths.js";
import { shortPath } from "../../policy/places.js";
import { liesInDependencies } from "./generated.js";

const GIB = 2 ** 30;
const MAX_NAMED = 20;

/** For one file, and for all the files that one point has to copy. */
export const UNDO_LIMITS = { fileBytes: GIB, bytes: 2 * GIB, files: 50_000 } as const;

export const UNSAVED_BECAUSE = {
  large: "it is too large",
  many: "it holds too many files",
  full: "the disk is full",
  unreadable: "it cannot be read",
  busy: "it keeps changing",
  broken: "the undo store cannot be written",
} as const;

export interface Unsaved {
  readonly path: string;
  readonly why: keyof typeof UNSAVED_BECAUSE;
}

/** The bytes that undo may still take. It leaves a twentieth of the disk free, up to 256 MiB. */
export function roomIn(directory: string): number {
  const existing = [directory, ...ancestorsOf(directory)].find((path) => entryAt(path)) ?? "/";
  const { bavail, blocks, bsize } = statfsSync(existing);
  return Math.max(0, bavail * bsize - Math.min(GIB / 4, (blocks * bsize) / 20));
}

/** Where undo lists what it last failed to save in this repository. */
export const unsavedFile = ({ stateDir, repository }: Site): string =>
  `${stateDir}/undo/${nameFor(repository)}.unsaved`;

export function lastUnsaved(site: Site): Unsaved[] {
  try {
    const listed: Unsaved[] = JSON.parse(textAt(unsavedFile(site)) ?? "[]");
    return listed.filter(({ path, why }) => typeof path === "string" && why in UNSAVED_BECAUSE && entryAt(path));
  } catch {
    return [];
  }
}

/** The files and trees in the workspace whose content these effects are known to destroy. */
export function doomedBy(site: Site, effects: readonly Effect[]): string[] {
  const paths = effects.flatMap((effect) => {
    if (effect.kind === "discard") return effect.files.map((file) => pathFrom(site.root, expandHome(file, site.home)));
    if (effect.kind !== "write" || !effect.replaces) return [];
    // Git names the whole work tree for a change to some files. Those that are not committed are in its discard.
    return effect.tree === undefined && entryAt(effect.path)?.isDirectory() ? [] : effect.path;
  });
  return [...new Set(paths)].filter((path) => site.workspaces.some((workspace) => overlap(path, workspace)));
}

const discardOf = (site: Site, { path, why }: Unsaved): Effect & { kind: "discard" } => ({
  kind: "discard",
  why: `undo cannot save it, since ${UNSAVED_BECAUSE[why]}`,
  files: [shortPath(site, path)],
  unsaved: path,
  tree: entryAt(path)?.isDirectory() ? "surveyed" : undefined,
});

/** For `--with write_file(...)`, which asks that the sandbox leave these writable all the same. */
export const unsavedAround = (site: Site, path: string): Effect[] =>
  lastUnsaved(site).flatMap((unsaved) => (overlap(unsaved.path, path) ? discardOf(site, unsaved) : []));

/** A point for named files has the limits to itself, so a heap around them is no obstacle. */
function unsavedAmong(site: Site, doomed: readonly string[], known: readonly Unsaved[]): Unsaved[] {
  const failed = known.filter(({ path, why }) =>
    doomed.some((each) => (why === "many" || why === "large" ? isWithin(path, each) : overlap(path, each))),
  );
  const room = roomIn(`${site.stateDir}/undo`);
  let bytes = 0;
  const foreseen = doomed.flatMap((path): Unsaved[] => {
    const stats = entryAt(path);
    if (!stats?.isFile() || failed.some((each) => isWithin(path, each.path))) return [];
    if (liesInDependencies(path)) return [];
    const why = stats.size > UNDO_LIMITS.fileBytes || bytes + stats.size > UNDO_LIMITS.bytes ? "large" : "full";
    if (why === "large" || bytes + stats.size > room) return [{ path, why }];
    bytes += stats.size;
    return [];
  });
  return [...failed, ...foreseen];
}

/** A discard for whatever these effects could destroy and undo could not save. */
export function lostWithoutUndo(site: Site, effects: readonly Effect[]): Effect[] {
  const doomed = doomedBy(site, effects);
  const code = effects.filter(isCode);
  if (doomed.length + code.length === 0) return [];
  const known = lastUnsaved(site);
  const parts = [...new Set(code.map(({ part }) => part))];
  const named = doomed.length === 0 ? [] : unsavedAmong(site, doomed, known);
  const partOf = ({ path }: Unsaved): number | undefined =>
    effects.find((effect) => doomedBy(site, [effect]).some((each) => overlap(each, path)))?.part;
  return [
    ...named.slice(0, MAX_NAMED).map((unsaved) => ({ ...discardOf(site, unsaved), part: partOf(unsaved) })),
    ...parts.flatMap((part) =>
      known.slice(0, MAX_NAMED).map((unsaved) => ({ ...discardOf(site, unsaved), part, passing: true as const })),
    ),
  ];
}
