import type { Dirent } from "node:fs";
import { isDependencyDirectory } from "../../analysis/files/generated.js";
import type { Policy, Rule } from "../../model/policy.js";
import type { Site } from "../../model/site.js";
import { entriesIn, entryAt } from "../../platform/files.js";
import { nameOf } from "../../platform/paths.js";
import { walkLevels } from "../../platform/walk.js";
import { restricts } from "../../policy/guard.js";
import { coversPath } from "../../policy/match-path.js";
import { isProtected, PROTECTED_NAMES } from "../../policy/protected.js";
import { isSecret } from "../../policy/secrets.js";
import { Listings } from "./listings.js";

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
  /** It changes all the time, so watching it would cost more than looking. */
  readonly isBusy?: boolean;
  /** Directories that are left to another survey, or to none. */
  readonly skipped: ReadonlySet<string>;
}

export interface Found {
  readonly landmarks: readonly Landmark[];
  readonly isComplete: boolean;
}

interface Listing {
  readonly landmarks: readonly Landmark[];
  readonly directories: readonly string[];
  readonly isOpaque?: boolean;
}

const HOLDERS = new Set(PROTECTED_NAMES.map((name) => name.split("/")[0]));
const GIT_CONTROL = /^(?:config|config\.worktree|commondir|hooks)$/;

/** Whether the last name of the path is one such as `.vscode`, which is not protected itself but holds what is. */
export const holdsProtectedNames = (path: string): boolean => HOLDERS.has(nameOf(path));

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
  private readonly listings = new Listings((directory) => this.list(directory));
  private readonly sign: (path: string) => string;

  constructor(policy: Policy, site: Site) {
    this.sign = signerOf(policy, site);
  }

  /** A survey made as soon as this settles looks only at the directories that have changed. */
  catchUp(): Promise<void> {
    return this.listings.catchUp();
  }

  survey(roots: readonly string[], { maxDirectories, maxDepth, skipped, isBusy = false }: Extent): Found {
    const landmarks: Landmark[] = [];
    let entered = 0;
    const isComplete = walkLevels(roots, maxDepth, (directory) => {
      if (++entered > maxDirectories) return undefined;
      const listing = this.listings.of(directory, { isRoot: entered <= roots.length, isBusy });
      for (const landmark of listing?.landmarks ?? []) landmarks.push(landmark);
      return listing?.directories.filter((child) => !skipped.has(child)) ?? [];
    });
    return { landmarks, isComplete };
  }

  close(): void {
    this.listings.clear();
  }

  private list(directory: string): Listing {
    const entries = entriesIn(directory);
    // With no leave to search a directory, its names can be read but nothing below them.
    if (!entries || !entryAt(`${directory}/.`))
      return { landmarks: [{ path: directory, kind: "opaque" }], directories: [], isOpaque: true };
    const isGit = isGitDirectory(entries);
    const holdsPackages = isDependencyDirectory(nameOf(directory));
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
