import type { Word } from "../../model/word.js";
import { textOf } from "../words.js";

const MAX_GLOB_LENGTH = 200;

/** A pattern for a base name that every glob dialect reads alike. Any other is left out of a filter. */
export const isPlainGlob = (glob: string): boolean => glob.length <= MAX_GLOB_LENGTH && /^[\w.*?@~ -]+$/.test(glob);

/** Globs that match at least the files that these do, or `undefined` where that cannot be promised. */
export function includesOf(globs: readonly (string | undefined)[]): string[] | undefined {
  const names = globs.map(
    (glob) =>
      (glob && glob.length <= MAX_GLOB_LENGTH && !/\{[^}]*\//.test(glob) ? glob.split("/").at(-1) : undefined) ?? "",
  );
  const isUsable = (name: string): boolean => isPlainGlob(name.replace(/[{,}]/g, "")) && !/^\*+$|\{[^,]*\}/.test(name);
  return names.length > 0 && names.every(isUsable) ? names : undefined;
}

export const plainGlobs = (words: readonly Word[]): string[] =>
  words.map((word) => textOf(word) ?? "").filter(isPlainGlob);

/** The directory that a pattern names at any depth, as in a star, `/node_modules/` and a star. */
export const directoryAnywhere = (glob: string): string | undefined => /^\*+\/([\w.@-]+)\/\*+$/.exec(glob)?.[1];
