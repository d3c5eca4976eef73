import { dirname, join } from "node:path";
import type { Command, Effect } from "../../model/effect.js";
import { remembered } from "../../model/memory.js";
import type { Site } from "../../model/site.js";
import { isWithin } from "../../platform/paths.js";
import { shortPath } from "../../policy/places.js";
import type { AnalysisContext } from "../context.js";
import { directoriesAbove } from "../files/layout.js";
import { nodeOnDisk, snapshotOf } from "../files/snapshot.js";
import { type Checkout, findCheckout } from "../site.js";
import { type Budget, fieldsOf, Git } from "./client.js";
import { Steps } from "./steps.js";

/** A file, or a directory that git does not look into, whose content no commit holds. */
export interface Unsaved {
  readonly path: string;
  readonly isDirectory: boolean;
  /** `staged` is the same in the index; `edited` differs from the index; `added` is staged and in no commit at all. */
  readonly state: "edited" | "staged" | "added" | "conflicted" | "unwatched" | "untracked" | "ignored";
}

/** How much a look at the work tree takes in. Each includes the one before. */
export type Scope = "tracked" | "untracked" | "ignored";

/** An earlier command that puts work somewhere safe, if it succeeds. */
interface Saving {
  readonly command: Command;
  readonly holds: (file: Unsaved) => boolean;
  /** How many changes the line had made by then. Later ones are not saved. */
  readonly changeCount: number;
}

export const MAX_NAMED_FILES = 20;
const MAX_TURNS = 5000;

function stateOf(index: string, tree: string): Unsaved["state"] | undefined {
  if (index === "?") return "untracked";
  if (index === "!") return "ignored";
  if (index === "U" || tree === "U" || (index === "A" && tree === "A")) return "conflicted";
  if ("MTA".includes(tree)) return "edited";
  if (index === "A") return "added";
  // Bringing back a deleted file loses nothing.
  return "MT".includes(index) ? "staged" : undefined;
}

/** People tell git to overlook a file in order to keep edits of their own in it. */
function unwatched(git: Git, pathspecs: readonly string[], cwd: string | undefined): Unsaved[] | undefined {
  const listed = git.ask(
    ["ls-files", "-v", "-z", "--full-name", "--", ...(pathspecs.length > 0 ? pathspecs : [":/"])],
    cwd,
  );
  return fieldsOf(listed)
    ?.filter((field) => /^[a-zS]/.test(field))
    .map((field) => join(git.checkout.root, field.slice(2)))
    .filter((path) => nodeOnDisk(path).kind === "file")
    .map((path) => ({ path, state: "unwatched", isDirectory: false }));
}

/** The uncommitted work that a line meets: what git reports now, and what the line's earlier parts add or save. */
export class Work {
  /** The earlier commands that must have succeeded for the present one to run. */
  succeeded: readonly Command[] = [];
  readonly moves: { readonly from: string; readonly to: string }[] = [];
  readonly site: Site;
  readonly steps = new Steps(() => this.succeeded);
  /** Each changed path, with the count of changes up to its latest. */
  private readonly changes = new Map<string, number>();
  private changeCount = 0;
  private turns = 0;
  private readonly savings: Saving[] = [];
  private readonly statuses = new Map<string, Unsaved[] | undefined>();
  private readonly clients = new Map<Checkout, Git>();
  private readonly budget: Budget = { spentMs: 0 };

  constructor(private readonly context: AnalysisContext) {
    this.site = context.site;
  }

  gitOf(checkout: Checkout): Git {
    return remembered(this.clients, checkout, () => new Git(checkout, this.context, this.budget));
  }

  gitAround(path: string): Git | undefined {
    const checkout = snapshotOf(this.site).checkoutAround(path);
    return checkout && this.gitOf(checkout);
  }

  /** The repositories inside this one, and inside those, that are checked out. */
  submodulesOf(git: Git): Git[] {
    return git.submodules().flatMap((root) => {
      const checkout = root.length > git.checkout.root.length && this.spendTurn() ? findCheckout(root) : undefined;
      return checkout?.root === root ? [this.gitOf(checkout), ...this.submodulesOf(this.gitOf(checkout))] : [];
    });
  }

  /** The files that git tracks in the checkout around a directory, and the directories above them. */
  trackedAround(directory: string): Set<string> | undefined {
    const git = this.gitAround(directory);
    const entries = git?.tracked();
    // What the line stages is not in the index yet.
    if (!git || !entries || this.steps.find(git.checkout.commonDir, "staged", "possibly").length > 0) return undefined;
    const files = entries.map(({ path }) => `${git.checkout.root}/${path}`);
    return new Set([
      ...files,
      ...[...new Set(files.map((path) => dirname(path)))].flatMap((path) => [...directoriesAbove(path), path]),
    ]);
  }

  /** A file, or anything below a directory, may have new content. */
  noteChanged(path: string): void {
    this.changes.set(path, ++this.changeCount);
  }

  get hasChanges(): boolean {
    return this.changeCount > 0;
  }

  /** False once a line has followed too many deletes or submodules, as a ring of moves or links can make it. */
  spendTurn(): boolean {
    return ++this.turns <= MAX_TURNS;
  }

  noteMoved(from: string, to: string): void {
    this.moves.push({ from, to });
  }

  noteSaving(command: Command, holds: Saving["holds"]): void {
    this.savings.push({ command, holds, changeCount: this.changeCount });
  }

  /** What comes back from a stash is unsaved again. */
  forgetSavings(): void {
    this.savings.length = 0;
  }

  mayHaveChanged(path: string, sinceCount = 0): boolean {
    if (this.changeCount === sinceCount) return false;
    return [...directoriesAbove(path), path].some((each) => (this.changes.get(each) ?? 0) > sinceCount);
  }

  changedBelow(directory: string): string[] {
    return this.hasChanges ? [...this.changes.keys()].filter((path) => isWithin(path, directory)) : [];
  }

  /** Whether an earlier command is sure to have put this file's present content in a commit or a stash. */
  isSaved(file: Unsaved): boolean {
    return this.savings.some(
      ({ command, holds, changeCount }) =>
        this.succeeded.includes(command) &&
        file.state !== "unwatched" &&
        holds(file) &&
        !this.mayHaveChanged(file.path, changeCount),
    );
  }

  /** What git reports for the pathspecs, before the line runs. Undefined where git cannot say. */
  status(git: Git, pathspecs: readonly string[], scope: Scope, cwd?: string): Unsaved[] | undefined {
    const key = [git.checkout.root, scope, cwd, ...pathspecs].join("\0");
    return remembered(this.statuses, key, () => this.askStatus(git, pathspecs, scope, cwd));
  }

  private askStatus(git: Git, pathspecs: readonly string[], scope: Scope, cwd?: string): Unsaved[] | undefined {
    const options = [
      ...["--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"],
      ...(scope === "tracked" ? ["-uno"] : scope === "untracked" ? ["-uall"] : ["-uall", "--ignored=matching"]),
    ];
    const reported = fieldsOf(git.askOfFiles(["status", ...options, "--", ...pathspecs], cwd))?.flatMap((field) => {
      const state = stateOf(field.charAt(0), field.charAt(1));
      const path = join(git.checkout.root, field.slice(3).replace(/\/$/, ""));
      return state ? [{ path, state, isDirectory: field.endsWith("/") }] : [];
    });
    const overlooked = reported && unwatched(git, pathspecs, cwd);
    return reported && overlooked && [...reported, ...overlooked];
  }

  /** The effect of losing these files, or of not knowing what would be lost at `place`. */
  discard(paths: readonly string[] | undefined, place: string): Effect[] {
    const named = shortPath(this.site, place);
    if (!paths)
      return [{ kind: "discard", why: `could not tell whether ${named} holds uncommitted work`, files: [named] }];
    const files = [...new Set(paths)].map((path) => shortPath(this.site, path));
    if (files.length === 0) return [];
    const why =
      files.length === 1
        ? "1 file holds work that is in no commit"
        : `${files.length} files hold work that is in no commit`;
    return [{ kind: "discard", why, files: files.slice(0, MAX_NAMED_FILES), total: files.length }];
  }
}

export const pathsOf = (files: readonly Unsaved[] | undefined): string[] | undefined => files?.map(({ path }) => path);
