import type { Effect } from "../../model/effect.js";
import type { TreeFilter, Word } from "../../model/word.js";
import type { FileAccess, Reach } from "./access.js";
import { deviceEffects } from "./devices.js";
import { type IntentOrigin, type Place, unclearPath } from "./intents.js";
import type { SurveyOptions } from "./survey.js";

export interface Read extends Reach {
  /** A search still makes sense with some files hidden from it. A copy or an archive does not. */
  readonly isSearch?: boolean;
  readonly isCopy?: boolean;
}

export function readEffects(files: FileAccess, word: Word, origin: IntentOrigin, read: Read): Effect[] {
  const { places, selections, isCertain } = files.locate(word, origin, "follow");
  const effects = places.flatMap((place) => readPlace(files, place, read));
  if (isCertain && selections.length === 0) return effects;
  return [
    ...effects,
    ...selections.flatMap(({ root, filter }) => readSelection(files, root, filter, read)),
    ...(isCertain ? [] : [unclearPath(word, origin)]),
  ];
}

const followsLinks = (read: Read): boolean => read.followsLinks === true || read.filter?.followsLinks === true;

function readPlace(files: FileAccess, place: Place, read: Read): Effect[] {
  const device = deviceEffects(place.path, "read");
  if (Array.isArray(device)) return device;
  if (!read.recursive || !files.mayBeDirectory(place.path)) return [{ kind: "read", ...place }];
  return readTree(files, place, read, { filter: read.filter, links: followsLinks(read) ? "enter" : "keep" });
}

/** A command that is handed a link by name opens what it points at. */
function readSelection(files: FileAccess, root: string, filter: TreeFilter, read: Read): Effect[] {
  if (!files.mayBeDirectory(root)) return readPlace(files, { path: root }, read);
  const links = filter.followsLinks || read.recursive ? "enter" : "open";
  const trees = read.recursive ? (files.selectTrees(root, filter, "read") ?? [root]) : [];
  // Whatever is handed every file of a tree passes over them as a search does.
  const isSearch = read.isSearch || !(read.isCopy || read.recursive || filter.include?.length);
  return [
    ...readTree(
      files,
      { path: root },
      { isSearch },
      {
        filter,
        links: filter.type === "file" && !filter.followsLinks ? "keep" : links,
      },
    ),
    ...trees.flatMap((path) => readPlace(files, { path }, read)),
  ];
}

function readTree({ surveyor }: FileAccess, place: Place, read: Read, options: SurveyOptions): Effect[] {
  const { hits, tree } = surveyor.survey(place.path, "read", options);
  const passing = read.isSearch ? ({ passing: true } as const) : {};
  // Hiding the very root that a search was pointed at would only mislead.
  const mayHide = tree === "unsurveyed" && !surveyor.guarded(place.path, "read");
  return [
    { kind: "read", ...place, tree, ...(mayHide && passing) },
    ...hits.map((hit): Effect => ({ kind: "read", ...hit, ...passing })),
  ];
}
