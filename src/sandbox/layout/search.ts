// Where a layout looks for landmarks, and how far.
import { dirname } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { SallyportError } from "../../model/errors.js";
import { entryAt, innermost } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { zoneOf } from "../../policy/places.js";
import type { Profile } from "../../policy/profile.js";
import { HELPER_NAMES, liesInCodeCache, PROTECTED_NAMES } from "../../policy/protected.js";
import type { Order } from "../order.js";
import { harmfulIn } from "./git-control.js";
import { guardedInHome, ruleBases } from "./places.js";
import type { Found, Landmark, Surveyor } from "./survey.js";

const WORKSPACE_EXTENT = { maxDirectories: 100_000 };
const OTHER_EXTENT = { maxDirectories: 4000 };
/** Temp is shared with everything on the machine, so only its top is searched. */
const TEMP_EXTENT = { maxDirectories: 300, maxDepth: 2, isBusy: true };
const MAX_TEMP_LANDMARKS = 100;

const BUILD_OUTPUT = /\/(?:_?build|target|out|\.?te?mp|\.cache|node_modules)\//;

export class Search {
  /** The workspace, and its git directory where that lies outside. They are searched whole. */
  readonly roots: readonly string[];
  /** The other directories that the command may see into. */
  private readonly others: readonly string[];
  private readonly skipped: ReadonlySet<string>;

  /** `opened` are the places that the sandbox might show. */
  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly surveyor: Surveyor,
    opened: readonly string[],
  ) {
    const { workspaces, tempDirs, stateDir, home } = order.site;
    const { toolchains, caches, gitDir } = profile.toolbox;
    this.roots = [...workspaces, ...(gitDir && !innermost(workspaces, gitDir) ? [gitDir] : [])];
    this.others = this.othersAmong(opened);
    this.skipped = new Set([...this.roots, ...this.others, ...toolchains, ...caches, ...tempDirs, stateDir, home]);
  }

  /** Spares a search that follows at once its walk. */
  catchUp(): Promise<void> {
    return this.surveyor.catchUp();
  }

  inWorkspace(): Found {
    return this.surveyor.survey(this.roots, { ...WORKSPACE_EXTENT, skipped: this.skipped });
  }

  inTemp(): readonly Landmark[] {
    if (this.profile.hasOwnTemp) return [];
    return this.surveyor.survey(this.order.site.tempDirs, { ...TEMP_EXTENT, skipped: this.skipped }).landmarks;
  }

  /** All that the sandbox must take care of. */
  everywhere(): Landmark[] {
    const { landmarks, isComplete } = this.inWorkspace();
    if (!isComplete) {
      const limit = WORKSPACE_EXTENT.maxDirectories.toLocaleString("en");
      throw new SallyportError(
        "limit-reached",
        `The workspace has over ${limit} directories, too many to search for secrets.`,
      );
    }
    const find = (roots: readonly string[], maxDepth?: number): readonly Landmark[] =>
      this.surveyor.survey(roots, { ...OTHER_EXTENT, maxDepth, skipped: this.skipped }).landmarks;
    const isPrivate = ({ kind, path }: Landmark): boolean =>
      kind === "socket" || (kind === "guarded" && this.profile.accessTo(path) === "hidden");
    const inTemp = this.inTemp();
    return [
      ...landmarks.filter((landmark) => !this.isDisposable(landmark)),
      ...find(this.others),
      ...[...find(this.profile.toolbox.toolchains, 1), ...find([resolveExisting("/etc")])].filter(isPrivate),
      ...inTemp.filter(isPrivate).slice(0, MAX_TEMP_LANDMARKS),
      ...inTemp.filter(({ path }) => liesInCodeCache(this.order.site, path)).slice(0, MAX_TEMP_LANDMARKS),
    ];
  }

  /** The guarded names that are absent, in places that a search of the workspace does not cover. */
  creatable(): string[] {
    const helpers = (this.order.site.programDirs ?? [])
      .filter((directory) => resolveExisting(directory) === directory && this.profile.accessTo(directory) === "write")
      .flatMap((directory) => HELPER_NAMES.map((name) => `${directory}/${name}`));
    return [...helpers.filter((path) => !entryAt(path) && !this.profile.mayCreate(path)), ...this.creatableOutside()];
  }

  /** At the top of a writable directory outside the workspace, such as home. */
  private creatableOutside(): string[] {
    const { site, policy } = this.order;
    const writable = this.others.filter(
      (path) => entryAt(path)?.isDirectory() && this.profile.accessTo(path) === "write",
    );
    if (writable.length === 0) return [];
    const settings = PROTECTED_NAMES.filter((name) => !name.startsWith(".git/"));
    const names = [
      ...guardedInHome(this.order).filter((path) => !path.includes("/.git/")),
      ...ruleBases(this.order, [...policy.ask, ...policy.deny]),
      ...writable.flatMap((root) => settings.map((name) => `${root}/${name}`)),
    ];
    return [...new Set(names.filter((name) => !entryAt(name)).map(resolveExisting))].filter(
      (path) => innermost(writable, path) && !innermost(site.workspaces, path) && !this.profile.mayCreate(path),
    );
  }

  private othersAmong(opened: readonly string[]): string[] {
    const { site, policy } = this.order;
    const { granted, toolbox } = this.profile;
    const covered = [...toolbox.toolchains, ...toolbox.caches, ...this.roots];
    const allowed = ruleBases(this.order, policy.allow);
    const isInSight = (path: string): boolean =>
      !site.tempDirs.includes(path) &&
      zoneOf(site, path) !== "system" &&
      !covered.some((directory) => isWithin(path, directory)) &&
      (allowed.includes(path) || this.profile.accessTo(path) !== "hidden");
    // The system is too large to search, but for what a rule or the command points at.
    const pointedAt = [
      ...granted.filter(({ tree }) => tree).map(({ path }) => path),
      ...ruleBases(this.order, [...policy.ask, ...policy.deny]),
    ];
    const inSystem = pointedAt.filter((path) => zoneOf(site, path) === "system" && !isWithin(path, "/proc"));
    return [...new Set([...opened.filter(isInSight), ...inSystem])];
  }

  /**
   * A harmless repository, among build output or in a tree that the command may delete, is left free to go, and
   * is checked after the run as a new one.
   */
  private isDisposable({ path }: Landmark): boolean {
    const gitDir = /^.*?\/[^/]*\.git(?=\/|$)/s.exec(path)?.[0];
    const workspace = gitDir && innermost(this.order.site.workspaces, gitDir);
    if (!gitDir || !workspace || dirname(gitDir) === workspace || !entryAt(gitDir)?.isDirectory()) return false;
    if (this.profile.accessTo(path) === "hidden") return false;
    const isDeleted = this.profile.granted.some(
      (effect) =>
        effect.kind === "write" && effect.how === "delete" && effect.tree && isWithin(dirname(gitDir), effect.path),
    );
    const isHarmless = (name: string): boolean => harmfulIn(`${gitDir}/${name}`).length === 0;
    const isOutput = BUILD_OUTPUT.test(gitDir.slice(workspace.length));
    return (isDeleted || isOutput) && ["config", "hooks"].every(isHarmless);
  }
}
