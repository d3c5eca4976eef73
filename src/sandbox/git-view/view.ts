// What git sees inside the sandbox: a repository with no trace of the hidden files, of which nothing real is writable.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type Checkout, findCheckout, resolveExisting } from "../../analysis/site.js";
import type { Command } from "../../model/effect.js";
import { messageOf } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { abridge, visible } from "../../model/text.js";
import { encode, fromBytes, systemPath } from "../../platform/bytes.js";
import { entryAt, exactTextAt, innermost, textAt } from "../../platform/files.js";
import { isWithin, overlap } from "../../platform/paths.js";
import { findSystemProgram } from "../../platform/programs.js";
import { Turns } from "../../platform/turns.js";
import { gitDirAround, isGitCommand, liesInGitDirectory, workspacesInside } from "../../policy/git-directory.js";
import type { Profile } from "../../policy/profile.js";
import { repositoryGit } from "../git/repository.js";
import { type Mounts, mountAt, showsDisk } from "../layout/mounts.js";
import type { Order } from "../order.js";
import { NewObjects } from "./new-objects.js";
import { Staging, type StagingTerms } from "./staging.js";
import { GitStandIn } from "./stand-in.js";

/** Settings, code, stores and other checkouts' directories. They are never copied, so no change to them is kept. */
const FIXED = /^(?:config|config\.worktree|commondir|gitdir|hooks|info|branches|modules|worktrees|objects|lfs)(?:\/|$)/;
/** Git's notes on what is under way: `HEAD`, `MERGE_MSG`, a rebase's list of steps. */
const STATE = /^(?:[A-Z_]+|packed-refs|shallow|sharedindex\.\w+|(?:rebase-merge|rebase-apply|sequencer)(?:\/.*)?)$/s;
/** What `git stash` and `git reset --hard` write, as lint-staged uses them. */
const STASHING = /^(?:(?:logs\/)?refs(?:\/stash|\/heads(?:\/.*)?)?|logs|logs\/HEAD|reftable(?:\/.*)?)$/s;
const HISTORY = /^(?:HEAD$|refs\/(?!stash$))/;
/** Relative to a git directory, that directory itself and its stores. */
const STORE = /^(?:\/(?:objects|lfs)(?:\/.*)?)?$/s;
/** A command that runs by hand what a hook would. */
const RUNS_HOOK = /lint-staged|husky|pre-?commit/;
const STASH_LOG = "logs/refs/stash";

/**
 * `staging`: the index alone is kept. `following`: the same, while the line's own git commands change the real
 * repository. `hook`: refs can be changed, as a scratch copy. `history`: all changes are kept, by a person's leave.
 */
export type ViewKind = "staging" | "following" | "hook" | "history";

const COPIED: Readonly<Record<ViewKind, (name: string) => boolean>> = {
  staging: (name) => name === "COMMIT_EDITMSG",
  following: (name) => STATE.test(name),
  hook: (name) => STATE.test(name) || STASHING.test(name),
  history: (name) => !FIXED.test(name),
};

/** The kind of view for a command that has no leave to change history. `commands` are the line's own git commands. */
export const usualViewFor = ({ startedByGit, script }: Order, commands: readonly Command[]): ViewKind =>
  commands.length > 0 ? "following" : startedByGit || RUNS_HOOK.test(script) ? "hook" : "staging";

export class GitView {
  private readonly terms: StagingTerms;
  /** The common directory's first, where it has one. The last is the checkout's own. */
  readonly standIns: readonly GitStandIn[];
  private readonly stagings: readonly Staging[];
  private readonly objects: NewObjects;
  private readonly isWritable: boolean;
  /** The paths in the git directory that the command has leave to write. */
  private readonly granted: readonly string[];
  private hasEnded = false;
  private readonly stashes: Set<string>;
  private readonly dropped = new Set<string>();
  private readonly turns = new Turns();

  constructor(
    private readonly order: Order,
    private readonly kind: ViewKind,
    terms: StagingTerms,
  ) {
    const { checkout, profile, env, scratch } = terms;
    const { root, gitDir, commonDir } = checkout;
    mkdirSync(scratch);
    this.terms = {
      ...terms,
      hidden: terms.hidden.filter((path) => isWithin(path, root) && !liesInGitDirectory(order.site, commonDir, path)),
    };
    this.granted = grantedInGit(profile).filter(
      (path) => isWithin(path, commonDir) && !STORE.test(path.slice(commonDir.length)),
    );
    const standInFor = (real: string, path: string): GitStandIn =>
      new GitStandIn(real, path, (name) => {
        const path = `${real}/${name}`;
        if (workspacesInside(order.site, commonDir).some((tree) => isWithin(tree, path))) return false;
        return COPIED[kind](name) || this.granted.some((each) => overlap(each, path));
      });
    const own = standInFor(gitDir, `${scratch}/git`);
    const needsCommon = commonDir !== gitDir && (kind === "hook" || kind === "history" || this.granted.length > 0);
    this.standIns = needsCommon ? [standInFor(commonDir, `${scratch}/common`), own] : [own];
    // While it commits, git gives its hooks an index of another name.
    const given = order.startedByGit?.index;
    const indexes = new Set(["index", ...(given !== undefined && dirname(given) === gitDir ? [basename(given)] : [])]);
    this.stagings = [...indexes].map((name) => new Staging(this.terms, own, name));
    this.objects = new NewObjects(checkout, env, scratch);
    this.isWritable = profile.accessTo(root) === "write";
    this.stashes = new Set(kind === "hook" ? stashesIn(commonDir).keys() : []);
  }

  async lay(mounts: Mounts): Promise<void> {
    const { root, gitDir, commonDir } = this.terms.checkout;
    const { site } = this.order;
    const trees = workspacesInside(site, commonDir).map((tree) => [tree, mountAt(mounts, tree)] as const);
    mounts.set(commonDir, { kind: "bind", isWritable: false });
    for (const [path, mount] of mounts) {
      const isInside = path !== commonDir && liesInGitDirectory(site, commonDir, path);
      if (isInside && showsDisk(mount) && (mount.isWritable || innermost(this.granted, path))) mounts.delete(path);
    }
    if (!this.granted.some((path) => path.startsWith(`${commonDir}/info`))) this.excludeHidden(mounts);
    for (const standIn of this.standIns) standIn.lay(mounts, this.isWritable);
    for (const [tree, mount] of trees) if (mount) mounts.set(tree, mount);
    // A submodule cloned into the stand-in would be dropped with it, and leave its work tree without a repository.
    const modules = `${gitDir}/modules`;
    if (entryAt(`${root}/.gitmodules`) && !mounts.has(modules) && !this.granted.some((path) => overlap(path, modules)))
      mounts.set(modules, { kind: "empty", isWritable: false });
    for (const staging of this.stagings) await staging.refresh();
    if (this.isWritable) this.objects.lay(mounts);
  }

  /** Shows what git has done outside. */
  refresh(): Promise<void> {
    return this.turns.take(async () => {
      for (const standIn of this.standIns) standIn.refresh();
      for (const staging of this.stagings) await staging.refresh();
    });
  }

  /** Carries over what may be kept, and returns notes on the rest. `patiently` is for a run that goes on. */
  publish(manner?: "patiently"): Promise<string[]> {
    if (!this.isWritable) return Promise.resolve([]);
    const kept = this.turns.take(async () => {
      const reasons: string[] = [];
      for (const directory of [this.terms.scratch, this.standIns[0]?.path])
        await this.objects.keepLarge(`${directory}/lfs`);
      for (const staging of this.stagings) reasons.push(...(await staging.publish(this.objects)));
      // Git has gone on by then, so what a hook's background job writes must not reach it.
      if (this.hasEnded || (this.kind === "staging" && this.granted.length === 0)) return reasons;
      this.hasEnded = this.order.startedByGit !== undefined && !manner;
      if (this.kind === "hook" && !manner) await this.keepStashes();
      return [...reasons, ...(await this.carryFiles())];
    });
    return kept
      .catch((error) => [messageOf(error)])
      .then((reasons) => reasons.map((reason) => visible(`not all that git did in the sandbox was kept: ${reason}.`)));
  }

  private async carryFiles(): Promise<string[]> {
    const changes = this.standIns.flatMap((standIn) => standIn.changes().map((name) => ({ standIn, name })));
    const handed = [...this.granted, ...(this.order.startedByGit?.files ?? [])];
    const isKept = ({ standIn, name }: (typeof changes)[number]): boolean =>
      (this.kind === "history" && !FIXED.test(name) && !name.startsWith("sharedindex.")) ||
      innermost(handed, `${standIn.real}/${name}`) !== undefined;
    const kept = changes.filter(isKept);
    if (this.kind === "history" && kept.length > 0) await this.objects.keepAll();
    const overtaken = kept.filter(({ standIn, name }) => !standIn.carryOver(name)).map(({ name }) => name);
    const dropped = changes
      .filter((change) => !isKept(change) && HISTORY.test(change.name) && !this.dropped.has(change.name))
      .filter(({ standIn, name }) => textAt(`${standIn.path}/${name}`) !== textAt(`${standIn.real}/${name}`))
      .map(({ name }) => name);
    for (const name of dropped) this.dropped.add(name);
    const listed = (names: readonly string[], what: string): string[] =>
      names.length === 0 ? [] : [`${abridge(names.join(", "), 200)} ${what}`];
    return [
      ...listed(overtaken, "was changed outside it meanwhile"),
      ...listed(dropped, "is history, which code may change only with --with 'write_file(.git/HEAD)'"),
    ];
  }

  /** A stash that a hook leaves behind may hold the only copy of the user's edits. */
  private async keepStashes(): Promise<void> {
    const { checkout, env } = this.terms;
    const git = repositoryGit(checkout, env);
    for (const [commit, message] of stashesIn(this.standIns[0]?.path ?? "")) {
      if (this.stashes.has(commit)) continue;
      this.stashes.add(commit);
      await this.objects.keep([commit]);
      await git(["stash", "store", "-q", `--message=${fromBytes(message)}`, commit]);
    }
  }

  /** Untracked hidden files are excluded, or `git add -A` would stop at the first of them. */
  private excludeHidden(mounts: Mounts): void {
    const { checkout, hidden, scratch } = this.terms;
    if (hidden.length === 0) return;
    const real = `${checkout.commonDir}/info/exclude`;
    if (!entryAt(real)) {
      mkdirSync(systemPath(`${checkout.commonDir}/info`), { recursive: true });
      writeFileSync(systemPath(real), "", { flag: "a" });
    }
    const patterns = hidden.map((path) =>
      path
        .slice(checkout.root.length)
        .replace(/[\\*?[ ]/g, "\\$&")
        .replace(/[\r\n]/g, "?"),
    );
    writeFileSync(`${scratch}/exclude`, encode(`${exactTextAt(real) ?? ""}\n${patterns.join("\n")}\n`));
    mounts.set(real, { kind: "bind", source: `${scratch}/exclude`, isWritable: false });
  }
}

/** By commit, the messages of a git directory's stashes, oldest first. */
function stashesIn(directory: string): Map<string, string> {
  const lines = (textAt(`${directory}/${STASH_LOG}`) ?? "").matchAll(/^[\da-f]+ ([\da-f]+) [^\t\n]*\t?(.*)$/gm);
  return new Map([...lines].map(([, commit = "", message = ""]) => [commit, message]));
}

/** Git's own commands write the real directory, from outside. A repository that is to be deleted needs no view. */
export const grantedInGit = ({ granted }: Profile): string[] =>
  granted.flatMap(({ path, ...effect }) => {
    const isGoing = granted.some(
      (other) =>
        other.kind === "write" && other.how === "delete" && !gitDirAround(other.path) && isWithin(path, other.path),
    );
    return effect.kind === "write" && gitDirAround(path) && !isGitCommand(effect.command) && !isGoing ? path : [];
  });

/** The checkouts that git is likely to be run in. Of two that share their objects, the one around `cwd`. */
export function checkoutsOf({ cwd, site, env }: Order, profile: Profile): Checkout[] {
  if (findSystemProgram("git", env) === undefined) return [];
  const found = [site.root, ...grantedInGit(profile).flatMap((path) => gitDirAround(path) ?? []), cwd].flatMap(
    (directory) => findCheckout(resolveExisting(directory)) ?? [],
  );
  const seen = found.filter(
    ({ root, commonDir }) => innermost(site.workspaces, root) && profile.accessTo(commonDir) !== "hidden",
  );
  return [...new Map(seen.map((checkout) => [checkout.commonDir, checkout])).values()];
}

export interface ViewRequest {
  readonly order: Order;
  /** The environment that the line would have with no sandbox. */
  readonly env: Environment;
  readonly profile: Profile;
  /** The paths in the workspace that the sandbox hides. */
  readonly hidden: readonly string[];
  readonly scratch: string;
}
