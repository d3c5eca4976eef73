import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { findCheckout } from "../analysis/site.js";
import { objectAt, valueAt } from "../model/data.js";
import { systemCode } from "../model/errors.js";
import type { JsonObject } from "../model/json.js";

export interface Settings {
  readonly file: string;
  /** As much as could be read: a restriction in a damaged file is still meant. */
  readonly data: JsonObject;
  /** It is not strict JSON, so its host may be ignoring it. */
  readonly lax: boolean;
}

/** Where a host looks for a project's settings. */
export const projectRoot = (startDir: string): string => findCheckout(startDir)?.root ?? startDir;

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The text of a regular file, less any byte order mark. Anything else is no file: reading a pipe would never end. */
export const readText = (file: string): string | undefined =>
  statOf(file)?.isFile() ? readFileSync(file, "utf8").replace(/^\uFEFF/, "") : undefined;

/** The files in a directory whose names end so, in order. */
export const filesIn = (directory: string, ending: string): string[] =>
  (statOf(directory)?.isDirectory() ? readdirSync(directory).sort() : [])
    .filter((name) => name.endsWith(ending))
    .map((name) => join(directory, name));

/** Those of a host's JSON settings files that exist, in the order given. */
export const readSettings = (files: readonly string[]): Settings[] =>
  [...new Set(files)].flatMap((file): Settings[] => {
    const text = readText(file);
    if (text === undefined) return [];
    try {
      return [{ file, data: objectAt(JSON.parse(text)), lax: false }];
    } catch {
      return [{ file, data: objectAt(parse(text)), lax: true }];
    }
  });

/** The names of the MCP servers in these lists. */
export const serverNames = (lists: readonly (readonly [file: string, ...keys: string[]])[]): string[] =>
  lists.flatMap(([file, ...keys]) => Object.keys(objectAt(readSettings([file])[0]?.data, ...keys)));

/** The file that has the last word on a setting, where that word is `value`. The weakest file comes first. */
export function setBy(all: readonly Settings[], value: unknown, ...path: readonly string[]): string | undefined {
  const source = all.findLast(({ data }) => valueAt(data, ...path) !== undefined);
  return valueAt(source?.data, ...path) === value ? source?.file : undefined;
}
