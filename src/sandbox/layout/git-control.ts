// Tells a repository as `git init` and `git clone` leave it from one that would run code.
import { basename, dirname, resolve } from "node:path";
import { liesInDependencies } from "../../analysis/files/generated.js";
import { hookPathsIn } from "../../analysis/hook-directories.js";
import { findCheckout, resolveExisting } from "../../analysis/site.js";
import type { Site } from "../../model/site.js";
import { entryAt, exactTextAt, namesIn, textAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { hookPlaces } from "../../policy/protected.js";

/** By section, the keys that can neither start a program nor point git at other files. */
const HARMLESS_KEYS: Readonly<Record<string, RegExp>> = {
  core: /^(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf)$/,
  extensions: /^(?:objectformat|refstorage)$/,
  remote: /^(?:url|fetch|tagopt|mirror)$/,
  branch: /^(?:remote|merge|rebase)$/,
  submodule: /^(?:url|active)$/,
  user: /^(?:name|email)$/,
  init: /^defaultbranch$/,
  commit: /^gpgsign$/,
};

function isHarmlessConfig(path: string): boolean {
  const text = textAt(path);
  let section = "";
  return (
    text?.split("\n").every((line) => {
      const heading = /^\[([a-z]+)(?: "[^"\\]*")?\]$/.exec(line)?.[1];
      section = heading ?? section;
      const [, key = "", value = ""] = /^\s*(\w+) ?= ?([^\\"\r]*)$/.exec(line) ?? [];
      const isSubmodulesOwn = section === "core" && key === "worktree" && path.includes("/.git/modules/");
      const isListed = Object.hasOwn(HARMLESS_KEYS, section) && HARMLESS_KEYS[section]?.test(key.toLowerCase());
      return line === "" || heading !== undefined || isSubmodulesOwn || (isListed && !value.includes("::"));
    }) ?? false
  );
}

/** The files, at or in a git directory's `config`, `hooks` or the like, by which git could be made to run code. */
export function harmfulIn(path: string): string[] {
  const stats = entryAt(path);
  if (!stats || stats.isSymbolicLink()) return stats ? [path] : [];
  switch (basename(path)) {
    case "hooks":
      return namesIn(path).flatMap((name) => (name.endsWith(".sample") ? [] : `${path}/${name}`));
    case "commondir":
      return textAt(path)?.trim() === "../.." && dirname(dirname(path)).endsWith("/.git/worktrees") ? [] : [path];
    default:
      return isHarmlessConfig(path) ? [] : [path];
  }
}

/** The hooks that a nested repository or a submodule keeps outside its git directory. The site knows the workspace's own. */
export function hooksNamedAt({ path, kind }: { path: string; kind: string }, site: Site): string[] {
  const checkout = kind === "git" && !site.checkouts.includes(dirname(path)) ? findCheckout(dirname(path)) : undefined;
  if (!checkout) return [];
  const named = hookPathsIn(`${checkout.commonDir}/config`, site.home).map((each) => resolve(checkout.root, each));
  return named.flatMap((each) => hookPlaces({ ...site, workspaces: [checkout.root] }, each));
}

/** Whether a `.git` is a directory, or a file that points to where worktrees and submodules are kept and watched. */
export function isPlainGitEntry(path: string, watched: readonly string[]): boolean {
  const stats = entryAt(path);
  if (!stats?.isFile()) return stats?.isDirectory() === true;
  const named = /^gitdir: (.+)\n?$/.exec(exactTextAt(path) ?? "")?.[1];
  // Some tools, such as uv, leave an empty one to stop git from looking further up.
  if (named === undefined) return stats.size === 0;
  const target = resolveExisting(resolve(dirname(path), named));
  const isWatched = watched.some((root) => isWithin(target, root)) && !liesInDependencies(target);
  return isWatched && /\/\.git\/(?:worktrees|modules)\//.test(target);
}
