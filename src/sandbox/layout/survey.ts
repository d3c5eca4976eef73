import type { Dirent } from "node:fs";
import { isDependencyDirectory } from "../../analysis/files/generated.js";
import type { Policy, Rule } from "../../model/policy.js";
import type { Site } from "../../model/site.js";
import { entriesIn, entryAt } from "../../platform/files.js";
import { restricts } from "../../policy/guard.js";
import { coversPath } from "../../policy/match-path.js";
import { isProtected, PROTECTED_NAMES } from "../../policy/protected.js";
import { isSecret } from "../../policy/secrets.js";

/** Something that a sandbox may have to treat differently from the directory that it is in. */
export interface Landmark {
  readonly path: string;
  /**
   * `guarded`: secret, protected or named by a rule. `link`: a symbolic link with such a name. `git`: a `.git`.
   * `git-control`: the config or hooks of a git directory, whatever that is called. `opaque`: it cannot be listed.
   */
  readonly kind: "guarded" | "link" | "git" | "git-control" | "socket" | "opaque";
}

export interface Extent {
  readonly maxDirectories: number;
  readonly maxDepth?: number;
  /** Directories that are left to another survey, or to none. */
  readonly skipped: ReadonlySet<string>;
}

export interface Found {
  readonly landmarks: readonly Landmark[];
  readonly isComplete: boolean;
}

interface Listing {
  readonly inode: number;
  /** Undefined where the directory changed so lately that a further change might leave the same time. */
  readonly changedMs?: number;
  readonly landmarks: readonly Landmark[];
  readonly directories: readonly string[];
}

const MAX_LISTINGS = 500_000;
const HOLDERS = new Set(PROTECTED_NAMES.map((name) => name.split("/")[0]));
const GIT_CONTROL = /^(?:config|config\.worktree|commondir|hooks)$/;

/** Whether the last name of the path is one such as `.vscode`, which is not protected itself but holds what is. */
export const holdsProtectedNames = (path: string): boolean => HOLDERS.has(path.slice(path.lastIndexOf("/") + 1));

export const isFileRule = ({ action }: Rule): boolean => action.endsWith("_file");

/** Paths with equal signatures get the same answers from the policy. */
function signerOf(policy: Policy, site: Site): (path: string) => string {
  const restricting = [...policy.deny, ...policy.ask].filter(isFileRule);
  const allowing = policy.allow.filter(isFileRule).flatMap((rule) => [rule, ...(rule.except ?? [])]);
  return (path) => {
    let signature = `${Number(isSecret(site, path))}${Number(isProtected(site, path))}`;
    for (const rule of restricting) signature += Number(restricts(site, rule, path));
    for (const scope of allowing) signature += Number(coversPath(site, scope, path, false));
    return signature;
  };
}

/** Surveyors with equal keys find the same landmarks. */
export const surveyKey = ({ allow, ask, deny }: Policy, site: Site): string =>
  JSON.stringify([site, [allow, ask, deny].map((rules) => rules.filter(isFileRule))]);

function isGitDirectory(entries: readonly Dirent[]): boolean {
  const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
  return has("HEAD") && ((has("objects") && has("refs")) || has("commondir"));
}

/** Finds landmarks, and lists a directory again only when it has changed. */
export class Surveyor {
  private readonly listings = new Map<string, Listing>();
  private readonly sign: (path: string) => string;

  constructor(policy: Policy, site: Site) {
    this.sign = signerOf(policy, site);
  }

  /** Nearest first, so that what a limit cuts off is the deepest. */
  survey(roots: readonly string[], { maxDirectories, maxDepth = Infinity, skipped }: Extent): Found {
    if (this.listings.size > MAX_LISTINGS) this.listings.clear();
    const landmarks: Landmark[] = [];
    let budget = maxDirectories;
    let level = roots;
    for (let depth = 0; depth < maxDepth && level.length > 0; depth++) {
      const next: string[] = [];
      for (const directory of level) {
        if (--budget < 0) return { landmarks, isComplete: false };
        const listing = this.listingOf(directory);
        for (const landmark of listing?.landmarks ?? []) landmarks.push(landmark);
        for (const child of listing?.directories ?? []) if (!skipped.has(child)) next.push(child);
      }
      level = next;
    }
    return { landmarks, isComplete: true };
  }

  private listingOf(directory: string): Listing | undefined {
    const stats = entryAt(directory);
    if (!stats?.isDirectory()) return undefined;
    const known = this.listings.get(directory);
    if (known?.changedMs === stats.ctimeMs && known.inode === stats.ino) return known;
    const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
    const changedMs = Date.now() - stats.ctimeMs > tickMs ? stats.ctimeMs : undefined;
    const listing = { inode: stats.ino, changedMs, ...this.list(directory) };
    this.listings.set(directory, listing);
    return listing;
  }

  private list(directory: string): Pick<Listing, "landmarks" | "directories"> {
    const entries = entriesIn(directory);
    // With no leave to search a directory, its names can be read but nothing below them.
    if (!entries || !entryAt(`${directory}/.`))
      return { landmarks: [{ path: directory, kind: "opaque" }], directories: [] };
    const isGit = isGitDirectory(entries);
    const holdsPackages = isDependencyDirectory(directory.slice(directory.lastIndexOf("/") + 1));
    const signature = this.sign(directory);
    const landmarks: Landmark[] = [];
    const directories: string[] = [];
    for (const entry of entries) {
      const path = `${directory}/${entry.name}`;
      const kind = kindOf(entry, isGit, this.sign(path) !== signature);
      if (kind) landmarks.push({ path, kind });
      const isBulk =
        holdsPackages ||
        (isGit && directory.includes(".git") && /^(?:objects|refs|logs|lfs|rr-cache)$/.test(entry.name));
      if (entry.isDirectory() && !isBulk) directories.push(path);
    }
    return { landmarks, directories };
  }
}

function kindOf(entry: Dirent, isInGitDirectory: boolean, differs: boolean): Landmark["kind"] | undefined {
  if (entry.isSocket()) return "socket";
  if (entry.name === ".git") return "git";
  if (isInGitDirectory && GIT_CONTROL.test(entry.name)) return "git-control";
  if (entry.isSymbolicLink()) return differs || holdsProtectedNames(entry.name) ? "link" : undefined;
  return differs ? "guarded" : undefined;
}
