import { resolve } from "node:path";

/** Whether `path` is `directory` or lies below it. Both are absolute and normalised. */
export const isWithin = (path: string, directory: string): boolean =>
  path.startsWith(directory) &&
  (path.length === directory.length || directory === "/" || path[directory.length] === "/");

/** An empty name, `.` or `..`. */
const UNTIDY = /\/\.{0,2}(?:\/|$)/;

/** As `path.resolve` from an absolute directory, which is slow to find that most paths need no tidying. */
export function pathFrom(directory: string, text: string): string {
  const path = text[0] === "/" ? text : text === "." ? directory : `${directory}/${text}`;
  return UNTIDY.test(path) ? resolve(path) : path;
}

/** A path with `home` in place of a leading `~`. */
export const expandHome = (text: string, home: string): string =>
  text === "~" || text.startsWith("~/") ? home + text.slice(1) : text;

/** The part of a path below a directory that holds it, which may be spelled otherwise on a Mac. */
export const pathBelow = (path: string, directory: string): string =>
  path.startsWith(`${directory}/`)
    ? path.slice(directory.length + 1)
    : path
        .split("/")
        .slice(directory === "/" ? 1 : directory.split("/").length)
        .join("/");

/** Equal for names that a Mac's disk takes as one: whatever their case, their ligatures, and how accents are composed. */
export const foldName = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text.toLowerCase()
    : text.normalize("NFD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");

/** A Mac shows its users' files here as well as at their usual paths. */
export const DATA_VOLUME = "/System/Volumes/Data";
const FIRMLINKED = /^\/system\/volumes\/data\/(?:applications|cores|library|opt|private|users|usr|volumes)(?:\/|$)/;
/** Recent versions take these for `/`, with a flag for how the rest is looked up. */
const LOOKUP_PREFIX = /^\/\.(?:nofollow|resolve\/\d+)(?:\/|$)/;

export const withoutFirmlink = (path: string): string =>
  FIRMLINKED.test(foldName(path)) ? `/${pathBelow(path, DATA_VOLUME)}` : path.replace(LOOKUP_PREFIX, "/");

/** Whether one path is, or lies below, the other. */
export const overlap = (one: string, other: string): boolean => isWithin(one, other) || isWithin(other, one);

/** For tidy paths, and quicker than `node:path`. The parent of what lies in `/` is empty. */
export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));
export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
