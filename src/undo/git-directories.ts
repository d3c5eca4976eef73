// Tells git's own files from the user's. Paths are bytes.
import { findCheckout } from "../analysis/site.js";
import { perObject } from "../model/memory.js";
import type { Site } from "../model/site.js";
import { fromBytes, toBytes } from "../platform/bytes.js";
import { parentOf } from "../platform/paths.js";
import { liesInGitDirectory } from "../policy/git-directory.js";

/** The repository's git directory, which need not be named `.git` or lie in the workspace. */
export const commonDirOf: (site: Site) => string | undefined = perObject(({ root }: Site) => {
  const checkout = findCheckout(root);
  return checkout?.root === root ? toBytes(checkout.commonDir) : undefined;
});

/** The git directory that the path is, or lies in. */
export function gitDirHolding(site: Site, path: string): string | undefined {
  const named = /^.*?\/\.git(?=\/|$)/s.exec(path)?.[0];
  const commonDir = commonDirOf(site);
  if (named !== undefined || commonDir === undefined || !path.startsWith(commonDir)) return named;
  return liesInGitDirectory(site, fromBytes(commonDir), fromBytes(path)) ? commonDir : undefined;
}

export const isGitsFile = (site: Site, path: string): boolean => gitDirHolding(site, parentOf(path)) !== undefined;
