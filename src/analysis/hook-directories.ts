// Where `core.hooksPath` points, found by reading files only. Where in doubt it names too many places.
import { dirname, resolve } from "node:path";
import { exactTextAt } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";

const MAX_INCLUDE_DEPTH = 5;

const valuesOf = (text: string, key: string): string[] =>
  [...text.matchAll(new RegExp(`(?:^|\\])[ \\t]*${key}[ \\t]*=((?:"(?:\\\\.|[^"\\\\\\n])*"|[^"#;\\n])*)`, "gim"))]
    .map(([, value = ""]) => value.trim().replace(/\\(.)|"/g, "$1"))
    .filter(Boolean);

/** The values that a config file gives it, with those of the files that it includes, on any condition. */
export function hookPathsIn(file: string, home: string, depth = 0): string[] {
  const text = exactTextAt(file) ?? "";
  if (!/hookspath|include/i.test(text)) return [];
  const included = depth < MAX_INCLUDE_DEPTH ? valuesOf(text, "path") : [];
  return [
    ...valuesOf(text, "hooksPath").flatMap((value) => (value === "/dev/null" ? [] : expandHome(value, home))),
    ...included.flatMap((path) => hookPathsIn(resolve(dirname(file), expandHome(path, home)), home, depth + 1)),
  ];
}
