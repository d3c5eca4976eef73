import { readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { usage } from "../model/errors.js";
import type { Environment, Site } from "../model/site.js";
import { decode, systemPath } from "../platform/bytes.js";
import { entryAt, isDirectory, namesIn, realPathOf, targetAt } from "../platform/files.js";
import { expandHome, isWithin, withoutFirmlink } from "../platform/paths.js";
import { movedHostFiles } from "../policy/host-files.js";
import { zoneOf } from "../policy/places.js";
import { hookPathsIn } from "./hook-directories.js";

export interface Checkout {
  /** The top of the work tree. */
  readonly root: string;
  readonly gitDir: string;
  /** The git directory that linked worktrees share. */
  readonly commonDir: string;
}

/** The real path of the part that exists, with the rest appended. */
export function resolveExisting(path: string): string {
  if (path === "/") return path;
  if (!targetAt(path)) return join(resolveExisting(dirname(path)), basename(path));
  const real = realPathOf(path);
  return process.platform === "darwin" ? withoutFirmlink(real) : real;
}

/** Follows one of git's one-line files that hold a path. */
function pointedAt(file: string, prefix = ""): string | undefined {
  if (!targetAt(file)?.isFile()) return undefined;
  const text = decode(readFileSync(systemPath(file))).trim();
  return text.startsWith(prefix) ? resolveExisting(resolve(dirname(file), text.slice(prefix.length))) : undefined;
}

/** The git checkout around a directory, found by reading files only. */
export function findCheckout(directory: string): Checkout | undefined {
  for (let root = directory; ; root = dirname(root)) {
    const marker = join(root, ".git");
    const gitDir = isDirectory(marker) ? realPathOf(marker) : pointedAt(marker, "gitdir: ");
    if (gitDir !== undefined && targetAt(join(gitDir, "HEAD"))) {
      return { root, gitDir, commonDir: pointedAt(join(gitDir, "commondir")) ?? gitDir };
    }
    if (root === "/") return undefined;
  }
}

/** A worktree counts only where it points back, so that a file planted in `.git` cannot widen the workspace. */
function linkedWorktrees(commonDir: string): string[] {
  const records = join(commonDir, "worktrees");
  return namesIn(records).flatMap((name) => {
    const marker = pointedAt(join(records, name, "gitdir"));
    return marker !== undefined && pointedAt(marker, "gitdir: ") === join(records, name) ? [dirname(marker)] : [];
  });
}

/** The repository's main checkout, where it has one that owns this checkout. */
function checkoutsOf({ root, commonDir }: Checkout): { main: string; all: string[] } {
  const linked = linkedWorktrees(commonDir);
  const main = basename(commonDir) === ".git" ? dirname(commonDir) : commonDir;
  if (root !== main && !linked.includes(root)) return { main: root, all: [root] };
  return { main, all: [...new Set([root, ...(main === commonDir ? [] : [main]), ...linked])] };
}

export function homeOf(env: Environment): string {
  if (!env.HOME || !isAbsolute(env.HOME)) throw usage("HOME must be set to an absolute path.");
  return resolveExisting(resolve(env.HOME));
}

export const stateDirOf = (env: Environment): string =>
  resolveExisting(resolve(env.SALLYPORT_HOME || join(homeOf(env), ".sallyport")));

function hookDirsOf(
  { gitDir, commonDir }: Checkout,
  roots: readonly string[],
  home: string,
  env: Environment,
): Pick<Site, "hookDirs"> {
  const users = [
    env.GIT_CONFIG_GLOBAL ?? `${home}/.gitconfig`,
    `${env.XDG_CONFIG_HOME || `${home}/.config`}/git/config`,
  ];
  const files = [...users, `${commonDir}/config`, `${gitDir}/config.worktree`];
  const paths = files
    .flatMap((file) => hookPathsIn(file, home))
    .flatMap((path) => roots.map((root) => resolve(root, path)));
  return paths.length === 0 ? {} : { hookDirs: [...new Set([...paths, ...paths.map(resolveExisting)])] };
}

function withProgramDirs(site: Site, start: string, { PATH = "" }: Environment): Site {
  const paths = PATH.split(":")
    .map((directory) => resolve(start, directory))
    .filter((path) => path !== start && zoneOf(site, path) !== "system");
  return paths.length === 0 ? site : { ...site, programDirs: [...new Set([...paths, ...paths.map(resolveExisting)])] };
}

/** With the linked worktrees that have been added since the site was located. */
export function withNewWorktrees(site: Site): Site {
  const checkout = findCheckout(site.root);
  const added =
    checkout?.root === site.root ? checkoutsOf(checkout).all.filter((root) => !site.checkouts.includes(root)) : [];
  return added.length === 0 ? site : withRealWorkspaces({ ...site, checkouts: [...site.checkouts, ...added] }, added);
}

/** The user's temp on a Mac, where TMPDIR does not name it. The folders beside it hold applications' data. */
function ownMacTemp({ TMPDIR = "" }: Environment): string[] {
  if (TMPDIR.includes("/var/folders/")) return [];
  const inside = (directory: string): string[] => namesIn(directory).map((name) => `${directory}/${name}`);
  const all = inside("/var/folders").flatMap(inside);
  return all.map((path) => `${path}/T`).filter((path) => entryAt(path)?.uid === process.getuid?.());
}

/** The site of an agent started in `startDir`. */
export function locateSite(startDir: string, env: Environment, stateDir: string): Site {
  const home = homeOf(env);
  const start = resolveExisting(resolve(startDir));
  const found = findCheckout(start);
  // A dotfiles repository in home must not make all of home the workspace.
  const checkout = found && !isWithin(home, found.root) ? found : undefined;
  const { main, all } = checkout ? checkoutsOf(checkout) : { main: start, all: [start] };
  const temp = ["/tmp", "/var/tmp", "/dev/shm", ...(process.platform === "darwin" ? ownMacTemp(env) : [])];
  if (env.TMPDIR && isAbsolute(env.TMPDIR)) temp.push(resolve(env.TMPDIR));
  const bare: Site = {
    home,
    stateDir,
    root: checkout?.root ?? start,
    workspaces: [],
    checkouts: all,
    repository: main,
    tempDirs: [...new Set(temp.map(resolveExisting))].filter((directory) => directory !== "/" && directory !== home),
    policyFiles: [],
    hostFiles: movedHostFiles(env, (directory) => resolveExisting(resolve(start, expandHome(directory, home)))),
    ...(checkout && hookDirsOf(checkout, all, home, env)),
    platform: process.platform,
  };
  return withProgramDirs(withRealWorkspaces(bare, all), start, env);
}

/** Adds directories to the workspace. Relative ones start at the root; home and `/` are left out. */
export function withWorkspaces(site: Site, directories: readonly string[]): Site {
  const added = directories.map((directory) => resolveExisting(resolve(site.root, expandHome(directory, site.home))));
  return withRealWorkspaces(site, added);
}

function withRealWorkspaces(site: Site, directories: readonly string[]): Site {
  const added = directories.filter(
    (directory) => directory !== "/" && directory !== site.home && !/^\/(?:home|Users)$/.test(directory),
  );
  return added.length === 0 ? site : { ...site, workspaces: [...new Set([...site.workspaces, ...added])] };
}
