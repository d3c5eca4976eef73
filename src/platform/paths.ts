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
