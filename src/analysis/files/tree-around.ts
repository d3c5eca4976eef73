import { dirname } from "node:path";
import type { ReadEffect, WriteEffect } from "../../model/effect.js";
import type { Site } from "../../model/site.js";
import { belowHome, HOST_DIRS, liesIn, zoneOf } from "../../policy/places.js";
import { snapshotOf } from "./snapshot.js";

/** Relative to home: folders that many tools share, and that no answer opens whole. */
const SHARED =
  /^(?:\.config|\.cache|\.local(?:\/(?:share|state))?|\.var(?:\/app)?|snap|Library(?:\/(?:Application Support|Caches|Logs|Developer))?)(?=$|\/)/;
/** Relative to home: a person's own papers, where one file says nothing of the next. */
const PERSONAL =
  /^(?:Desktop|Documents|Downloads|Dropbox|Google Drive|iCloud[^/]*|Mail|Movies|Music|OneDrive[^/]*|Photos|Pictures|Public|Videos|\.Trash|Library\/(?!Application Support|Caches|Logs|Developer)[^/]+)(?:$|\/)/i;
/** The folder that a project keeps its worktrees in: `app.worktrees`, `app__worktrees`. */
const WORKTREES = /^.*?\/[^/]+[._-]worktrees(?=\/)/;
/** A project that is no checkout shows by what it holds. */
const INSIDE_PROJECT =
  /\/(?:src|lib|packages|apps|cmd|internal|pkg|crates|node_modules|public|scripts|docs(?=\/.*\.mdx?$)|\.[^/]+)(?:\/.*)?$/;

/** Below a host's directory: what it keeps for one project. */
const HOST_PROJECT = /^(?:projects|tmp)\/[^/]+(?=\/)/;

const sharedStart = (relative: string): string => SHARED.exec(relative)?.[0] ?? "";

/** Whether a tree is home, holds it, or is a folder in it that many tools share. */
export function isTooWide(site: Site, tree: string): boolean {
  const relative = belowHome(site, tree);
  return relative === undefined ? liesIn(site, site.home, tree) : sharedStart(relative) === relative;
}

/** `.tool`, `.config/tool` and their like. */
function toolFolder(relative: string, isFolder: boolean): string | undefined {
  const end = relative.indexOf("/", sharedStart(relative).length + 1);
  return end >= 0 ? relative.slice(0, end) : isFolder ? relative : undefined;
}

/** A folder in home that is not under version control. One that holds other projects is not widened to. */
function plainFolder(site: Site, relative: string, isFolder: boolean): string | undefined {
  const snapshot = snapshotOf(site);
  const holdsProjects = (folder: string): boolean =>
    liesIn(site, site.root, folder) ||
    snapshot.childrenOf(folder).some(({ name }) => snapshot.exists(`${folder}/${name}/.git`));
  const own = isFolder ? relative : dirname(relative);
  return [...(INSIDE_PROJECT.test(relative) ? [relative.replace(INSIDE_PROJECT, "")] : []), own].find(
    (folder) => folder !== "." && !folder.includes("*") && !holdsProjects(`${site.home}/${folder}`),
  );
}

const hostDirs = ({ home }: Site): string[] => HOST_DIRS.map((name) => `${home}/${name}`);

/** A host's directory holds every project's sessions, so only one project's folder or a checkout in it is opened. */
function treeInHostDir(hostDir: string, path: string, checkout?: string): string | undefined {
  const project = HOST_PROJECT.exec(path.slice(hostDir.length + 1))?.[0];
  return project === undefined ? checkout : `${hostDir}/${project}`;
}

function treeOfRead(site: Site, { path, tree, command }: ReadEffect): string | undefined {
  const snapshot = snapshotOf(site);
  const checkout = snapshot.checkoutAround(path)?.root;
  const hostDir = hostDirs(site).find((directory) => liesIn(site, path, directory));
  if (hostDir !== undefined) return treeInHostDir(hostDir, path, checkout);
  if (checkout !== undefined && !isTooWide(site, checkout)) return checkout;
  const relative = belowHome(site, path);
  if (relative === undefined || PERSONAL.test(relative)) return undefined;
  const { kind } = snapshot.nodeAt(path);
  const isRepository = kind !== "file" && /^(?:git|jj)$/.test(command?.words[0] ?? "");
  const isFolder = tree !== undefined || kind === "directory" || isRepository;
  const isTools = relative.startsWith(".") || sharedStart(relative) !== "";
  const folder = isTools
    ? toolFolder(relative, isFolder)
    : isRepository
      ? relative
      : plainFolder(site, relative, isFolder);
  return folder && `${site.home}/${folder}`;
}

/**
 * The tree that a yes stands for: for a read, the checkout, tool's folder or folder that it is in; for a new worktree,
 * the folder of worktrees. Undefined where the answer holds for that path alone.
 */
export function treeAround(site: Site, effect: ReadEffect | WriteEffect): string | undefined {
  if (!["home", "elsewhere"].includes(zoneOf(site, effect.path))) return undefined;
  const worktrees = WORKTREES.exec(effect.path)?.[0];
  const addsWorktree = effect.command?.meaning?.operands.slice(0, 3).join(" ") === "git worktree add";
  const tree = effect.kind === "read" ? (worktrees ?? treeOfRead(site, effect)) : addsWorktree ? worktrees : undefined;
  if (tree === undefined || isTooWide(site, tree)) return undefined;
  return hostDirs(site).some((directory) => liesIn(site, directory, tree)) ? undefined : tree;
}
