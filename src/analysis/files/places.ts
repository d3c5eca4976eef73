import { basename, dirname, join } from "node:path";
import type { Site } from "../../model/site.js";
import type { TreeFilter, Word } from "../../model/word.js";
import { canonical } from "../../platform/bytes.js";
import { pathFrom } from "../../platform/paths.js";
import { zoneOf } from "../../policy/places.js";
import type { Place } from "./intents.js";
import type { Layout } from "./layout.js";

/** What a word may name. */
export interface Located {
  readonly places: readonly Place[];
  /** Roots of which the word names any entries that match. */
  readonly selections: readonly { readonly root: string; readonly filter: TreeFilter }[];
  /** False where it may also name something else. */
  readonly isCertain: boolean;
}

/** The kernel refuses a longer path. */
const MAX_PATH_LENGTH = 4096;
const NOWHERE: Located = { places: [], selections: [], isCertain: true };
const ANYWHERE: Located = { ...NOWHERE, isCertain: false };

export function locate(
  site: Site,
  layout: Layout,
  word: Word,
  cwd: string | undefined,
  last: "follow" | "keep",
): Located {
  if (word.kind === "known") return locateText(layout, word.text, cwd, last);
  if (word.kind === "paths") {
    const roots = word.roots.map((root) => layout.resolve(root, "follow"));
    const selections = roots.flatMap(({ paths }) => paths.map((root) => ({ root, filter: word.filter })));
    return { places: [], selections, isCertain: roots.every(({ isCertain }) => isCertain) };
  }
  // A name such as /tmp/build-$$ stays in its directory, though it may turn out to be one that is there already.
  if (!word.token || word.splits || !/[^./]$/.test(word.prefix)) return ANYWHERE;
  const named = locateText(layout, `${word.prefix}…`, cwd, "keep");
  if (!named.places.every(({ path }) => zoneOf(site, dirname(path)) === "temp")) return ANYWHERE;
  const start = basename(word.prefix);
  const present = named.places.flatMap(({ path }) =>
    layout.namesIn(dirname(path)).flatMap((name) => (name.startsWith(start) ? [join(dirname(path), name)] : [])),
  );
  const all = [named, ...present.map((path) => locateText(layout, path, cwd, last))];
  return {
    ...NOWHERE,
    places: all.flatMap(({ places }) => places),
    isCertain: all.every(({ isCertain }) => isCertain),
  };
}

function locateText(layout: Layout, text: string, cwd: string | undefined, last: "follow" | "keep"): Located {
  if (text === "" || text.length > MAX_PATH_LENGTH) return NOWHERE;
  if (!text.startsWith("/") && cwd === undefined) return ANYWHERE;
  const absolute = canonical(text.startsWith("/") ? text : `${cwd}/${text}`);
  const { paths, isCertain } = layout.resolve(absolute, last, cwd);
  // With `..` after a link, the tidied text is some other path, which the command never touches.
  const via = /(?:^|\/)\.\.(?:\/|$)/.test(text) ? undefined : pathFrom("/", absolute);
  const places = paths.map((path) => (via === undefined || via === path ? { path } : { path, via }));
  return { places, selections: [], isCertain };
}
