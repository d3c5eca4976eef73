import { dirname } from "node:path";
import type { Site } from "../model/site.js";
import { nodeVersionDir } from "../platform/node-versions.js";
import { isWithin, nameOf } from "../platform/paths.js";
import { HOST_NAMES_ANYWHERE, HOST_NAMES_IN_HOME, HOST_SYSTEM_DIRS, isEditorWorkspace } from "./host-files.js";
import { belowHome, fold, isListed, liesIn, zoneOf } from "./places.js";

/** Files and directories that decide what runs later, relative to any directory: a project's, or home. */
// biome-ignore format: a table
export const PROTECTED_NAMES: readonly string[] = [
  "sallyport.yaml", ".envrc", ".git/hooks", ".git/config", ".git/config.worktree", ".git/commondir",
  ".jj/repo/config.toml", ...HOST_NAMES_ANYWHERE,
];

/** Protected by name anywhere, since a dotfiles repository often holds the real ones. */
// biome-ignore format: a table
export const STARTUP_NAMES: readonly string[] = [
  ".bash_aliases", ".bash_login", ".bash_logout", ".bash_profile", ".bashrc", ".cshrc", ".gitconfig", ".kshrc",
  ".profile", ".tcshrc", ".zlogin", ".zlogout", ".zprofile", ".zshenv", ".zshrc",
];

/** Relative to home. */
// biome-ignore format: a table
export const HOME_PROTECTED: readonly string[] = [
  ".config/autostart", ".config/direnv", ".config/environment.d", ".config/fish", ".config/git/config",
  ".config/git/hooks", ".config/jj", ".config/systemd", ".jjconfig.toml", ".sallyport", "Library/LaunchAgents",
  ...HOST_NAMES_IN_HOME,
];

// biome-ignore format: a table
const SYSTEM_PROTECTED: readonly string[] = [
  "/etc/bash.bashrc", "/etc/environment", "/etc/gitconfig", "/etc/ld.so.preload", "/etc/profile", "/etc/profile.d",
  "/etc/sallyport", "/etc/sudoers", "/etc/sudoers.d", "/etc/zsh", "/private/etc/profile", "/private/etc/sallyport",
  "/private/etc/zshrc", ...HOST_SYSTEM_DIRS,
];

/** The same files in the git directories of submodules and linked worktrees. */
const NESTED_GIT =
  /\/\.git\/(?:modules|worktrees)\/.+\/(?:hooks(?:\/|$)|(?:config|config\.worktree|commondir|gitdir)$)/;

/** The hooks that git's own commands start on this side of a connection. */
// biome-ignore format: a table
export const CLIENT_HOOKS: readonly string[] = [
  "applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge",
  "post-rewrite", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-push", "pre-rebase",
  "prepare-commit-msg", "reference-transaction", "sendemail-validate",
];

/** What is protected of a directory of hooks: all of it, or where it holds a workspace, the hooks alone. */
export const hookPlaces = ({ workspaces }: Site, directory: string): string[] =>
  workspaces.some((root) => isWithin(root, directory))
    ? CLIENT_HOOKS.map((name) => `${directory}/${name}`)
    : [directory];

/** What hosts, git and other allowed programs start by name, outside the sandbox. */
// biome-ignore format: a table
export const HELPER_NAMES: readonly string[] = [
  "awk", "basename", "bash", "bzip2", "cat", "curl", "cut", "dirname", "env", "find", "gh", "git",
  "git-credential-manager", "git-lfs", "gpg", "grep", "gzip", "head", "id", "less", "ls", "mkdir", "node", "ps",
  "readlink", "rg", "rm", "sed", "sh", "sort", "ssh", "sudo", "tail", "tar", "tr", "uname", "xz", "zsh", "zstd",
];

/** Whether a program at this path would be started in place of one of those. */
export const displacesHelper = (site: Site, path: string): boolean =>
  site.programDirs !== undefined &&
  HELPER_NAMES.includes(fold(site, nameOf(path))) &&
  site.programDirs.some((directory) => fold(site, directory) === fold(site, dirname(path)));

/** In temp: the compiled code that pi, Copilot CLI and npm load. pi keeps our own extension in the first. */
export const CODE_CACHE_NAMES: readonly string[] = ["jiti", "node-compile-cache"];
/** The same for programs that name their own: opencode's native libraries, and Yarn's and Corepack's code. */
const CODE_CACHE = new RegExp(String.raw`/(?:${CODE_CACHE_NAMES.join("|")}|\.bun-[^/]+|v8-compile-cache-\d+)(?=/|$)`);

export function liesInCodeCache(site: Site, path: string): boolean {
  const found = CODE_CACHE.exec(fold(site, path));
  if (!found || zoneOf(site, path) !== "temp") return false;
  return site.tempDirs.some((directory) => fold(site, directory) === found.input.slice(0, found.index));
}

let byName: RegExp | undefined;

export function isProtected(site: Site, path: string): boolean {
  byName ??= new RegExp(`/(?:${[...PROTECTED_NAMES, ...STARTUP_NAMES].join("|").replaceAll(".", "\\.")})(?:/|$)`);
  const folded = fold(site, path);
  if (byName.test(folded) || NESTED_GIT.test(folded) || isEditorWorkspace(folded)) return true;
  if (site.policyFiles.some((file) => liesIn(site, path, file))) return true;
  // The hook moves to the newest version of Node once its own is gone.
  if (nodeVersionDir(folded) !== undefined && !site.workspaces.some((root) => isWithin(path, root))) return true;
  if (site.hostFiles?.some((file) => liesIn(site, path, file))) return true;
  if (displacesHelper(site, path) || liesInCodeCache(site, path)) return true;
  if (site.hookDirs?.some((each) => hookPlaces(site, each).some((place) => liesIn(site, path, place)))) return true;
  const relative = belowHome(site, path);
  return relative === undefined ? isListed(site, SYSTEM_PROTECTED, path) : isListed(site, HOME_PROTECTED, relative);
}
