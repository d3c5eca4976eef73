import { resolve } from "node:path";
import { resolveExisting } from "../analysis/site.js";
import type { Site } from "../model/site.js";

const MAX_PATHS = 200;

/** The words of a script or an error message that could be paths, with home spelled out. */
export function wordsLikePaths(text: string, { home }: Site): string[] {
  const words = new Set(text.replace(/\$HOME\b|\$\{HOME\}/g, "~").match(/[^\s"'`‘’(),:;<>=|&\\\0]{2,1000}/g));
  const paths = [...words].filter((word) => /[./]/.test(word) && !word.startsWith("//")).slice(0, MAX_PATHS);
  return paths.map((word) => (word.startsWith("~/") ? home + word.slice(1) : word));
}

/** The same words as real paths. */
export const pathsMentioned = (text: string, cwd: string, site: Site): string[] =>
  wordsLikePaths(text, site).map((word) => resolveExisting(resolve(cwd, word)));
