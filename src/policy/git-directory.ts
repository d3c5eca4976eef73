import type { Command, Effect, WriteEffect } from "../model/effect.js";
import type { Site } from "../model/site.js";
import { isWithin, pathBelow } from "../platform/paths.js";
import { zoneOf } from "./places.js";

/** In any case, since a Mac's disk ignores it, and git itself tracks no such name. */
export const gitDirAround = (path: string): string | undefined => /^.*?\/\.git(?=\/|$)/is.exec(path)?.[0];

/** Folders in which git keeps history, settings or code. */
const GITS_OWN = /^(?:branches|hooks|info|lfs|logs|modules|objects|refs|reftable|remotes|rr-cache|worktrees)(?:\/|$)/i;

/** The workspaces inside a git directory. People keep a bare repository's worktrees there. */
export const workspacesInside = ({ workspaces }: Site, gitDir: string): string[] =>
  workspaces.filter(
    (root) => root.startsWith(`${gitDir}/`) && !gitDirAround(root) && !GITS_OWN.test(pathBelow(root, gitDir)),
  );

/** Whether the path is the git directory or one of its files. */
export const liesInGitDirectory = (site: Site, gitDir: string, path: string): boolean =>
  isWithin(path, gitDir) && !workspacesInside(site, gitDir).some((root) => isWithin(path, root));

export const isGitCommand = (command: Command | undefined): boolean => command?.words[0] === "git";

/** A repository in temp is scratch, like everything there. */
export const writesGitDirectory = (site: Site, effect: Effect): effect is WriteEffect =>
  effect.kind === "write" &&
  (effect.how === "history" || gitDirAround(effect.path) !== undefined) &&
  zoneOf(site, effect.path) !== "temp";

/** Messages, patches and logs at the top, and the list of ignored files. No history depends on them. */
const LOOSE_FILE =
  /\/\.git\/(?:info(?:\/exclude)?|[^/]*(?:msg|message)[^/]*|[^/]+\.(?:md|txt|patch|diff|log|pid))$|\/\.DS_Store$/i;

/** Whether a program other than git or jj would change what a repository's history is made of. */
export const changesHistoryByHand = (site: Site, effect: WriteEffect): boolean =>
  (effect.how === "write" || (effect.how === "delete" && !effect.path.endsWith(".lock"))) &&
  writesGitDirectory(site, effect) &&
  !LOOSE_FILE.test(effect.path);
