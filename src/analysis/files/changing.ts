import { basename, dirname } from "node:path";
import type { Effect, WriteEffect } from "../../model/effect.js";
import type { TreeFilter, Word } from "../../model/word.js";
import { changesHistoryByHand, gitDirAround } from "../../policy/git-directory.js";
import { zoneOf } from "../../policy/places.js";
import { lostByDeleting, lostByGlob, lostWithFile } from "../git/deletion.js";
import type { FileAccess, Reach } from "./access.js";
import { deviceEffects } from "./devices.js";
import { isGenerated } from "./generated.js";
import { type IntentOrigin, type Place, unclearPath } from "./intents.js";
import { nodeOnDisk } from "./snapshot.js";
import type { Entry, Walk } from "./walk.js";

export interface Change extends Reach {
  /** `remove` takes a file from its place without losing it, as a move does. */
  readonly how: "write" | "append" | "own" | "delete" | "remove";
}

const HOW = { write: "write", append: "write", own: "own", delete: "delete", remove: "delete" } as const;

const narrows = ({ include }: TreeFilter): boolean =>
  include !== undefined && include.length > 0 && !include.some((glob) => /^[*?]+$/.test(glob));

export function changeEffects(files: FileAccess, word: Word, origin: IntentOrigin, change: Change): Effect[] {
  const unlinks = HOW[change.how] === "delete";
  const { places, selections, isCertain } = files.locate(word, origin, unlinks ? "keep" : "follow");
  const isPicked = change.how === "delete" && word.kind === "known" && word.matched;
  const picked = isPicked ? places.filter(({ path }) => !files.mayBeDirectory(path)) : [];
  const effects = [
    ...places.flatMap((place) => {
      const device = unlinks ? undefined : deviceEffects(place.path, "write");
      return device === "unclear" ? [unclearPath(word, origin)] : (device ?? changePlace(files, place, change));
    }),
    ...selections.flatMap(({ root, filter }) => changeSelection(files, root, filter, change)),
    ...picked.flatMap(({ path }) => lostByGlob(files.work, path)),
  ];
  if (isCertain) return effects;
  const isWipe = change.how === "delete" && change.recursive;
  const why = `it deletes everything under ${word.text}, which is known only at run time`;
  return [...effects, isWipe ? { kind: "unknown", why } : unclearPath(word, origin)];
}

export function changePlace(files: FileAccess, place: Place, change: Change): Effect[] {
  const isTree = change.recursive && files.mayBeDirectory(place.path);
  const links = change.followsLinks ? "enter" : "keep";
  const effects = isTree ? changeTree(files, place, change, links) : changeFile(files, place, change);
  noteChange(files, place.path, change);
  return effects;
}

function changeFile(files: FileAccess, place: Place, change: Change): Effect[] {
  const how = HOW[change.how];
  const effect: WriteEffect = { kind: "write", how, ...place, ...replacing(files, place.path, change) };
  // A `.git` file says where the repository's config and hooks are.
  const isPointer = basename(place.path) === ".git" && how !== "own" && nodeOnDisk(place.path).kind !== "directory";
  if (isPointer) return [effect, { kind: "write", how, path: `${place.path}/config` }];
  return how === "own" ? [effect] : [effect, ...lostWithFile(files.work, place.path)];
}

function changeTree(files: FileAccess, place: Place, change: Change, links: Walk["links"]): Effect[] {
  const { path } = place;
  const { filter, recursive } = change;
  const entries: Entry[] = [];
  const visit = (entry: Entry): void => void entries.push(entry);
  const { hits, tree } = files.surveyor.survey(path, "write", { filter, links, withDirectories: recursive, visit });
  const doomed = { entries, isComplete: tree === "surveyed", isWhole: filter === undefined };
  const discards = change.how === "delete" ? lostByDeleting(files.work, path, doomed) : [];
  const isRebuilt = change.how === "delete" && discards.length === 0 && isOutput(files, path);
  const how = HOW[change.how];
  if (how === "write") {
    const written = doomed.isComplete
      ? entries.flatMap(({ kind, real }) => (kind === "directory" ? [] : real))
      : [path];
    for (const each of written) files.work.noteChanged(each);
  }
  // A few names picked out of a tree do not wipe it, which is what the floor takes a delete of its root for.
  const root = { kind: "write", ...place, how: filter && narrows(filter) ? "write" : how } as const;
  const inGit = filter && doomed.isComplete ? pickedInGitDirectory(files, entries, how) : undefined;
  if (inGit && gitDirAround(path))
    return [...inGit, ...hits.map((hit): Effect => ({ kind: "write", how, ...hit })), ...discards];
  return [
    isRebuilt ? { ...root, tree: "surveyed" } : { ...root, tree, ...replacing(files, path, change) },
    ...hits.map((hit): Effect => ({ kind: "write", how, ...hit })),
    ...(inGit ?? []),
    ...discards,
  ];
}

/** The first files that a filter picks in a git directory, those that history is made of before the others. */
function pickedInGitDirectory({ site }: FileAccess, entries: readonly Entry[], how: WriteEffect["how"]): Effect[] {
  const picked = entries.flatMap(({ kind, path }): WriteEffect[] =>
    kind !== "directory" && gitDirAround(path) ? [{ kind: "write", how, path }] : [],
  );
  const grave = picked.filter((effect) => changesHistoryByHand(site, effect));
  return (grave.length > 0 ? grave : picked).slice(0, 10);
}

function changeSelection(files: FileAccess, root: string, filter: TreeFilter, change: Change): Effect[] {
  if (!files.mayBeDirectory(root)) return changePlace(files, { path: root }, change);
  const trees = change.recursive ? files.selectTrees(root, filter, "write") : [];
  if (trees?.includes(root)) return changePlace(files, { path: root }, change);
  const links = filter.followsLinks ? "enter" : HOW[change.how] === "delete" ? "keep" : "open";
  return [
    ...changeTree(files, { path: root }, { how: change.how, filter }, links),
    ...(trees ?? []).flatMap((path) => changePlace(files, { path }, change)),
    ...(trees === undefined && change.how === "delete" ? files.work.discard(undefined, root) : []),
  ];
}

/** Build output may be too large to look through, and need not be. */
function isOutput({ site, surveyor }: FileAccess, path: string): boolean {
  const isOurs = zoneOf(site, dirname(path)) === "workspace";
  return isOurs && isGenerated(`${basename(path)}/`, "ignored") && !surveyor.rulesReach(path, "write");
}

function replacing({ site, layout }: FileAccess, path: string, { how }: Change): { replaces?: true } {
  const destroys = how === "write" || how === "delete";
  const isThere = destroys && layout.originsOf(path).some((origin) => nodeOnDisk(origin).kind !== "missing");
  return isThere && zoneOf(site, path) === "workspace" ? { replaces: true } : {};
}

function noteChange({ layout, work }: FileAccess, path: string, { how }: Change): void {
  if (how === "own") return;
  const { kind } = nodeOnDisk(path);
  if (HOW[how] === "delete") layout.plan(path, { kind: "missing" });
  else if (kind === "missing") layout.plan(path, { kind: how === "append" ? "made" : "file" });
  if (HOW[how] === "write" && kind !== "directory") work.noteChanged(path);
}
