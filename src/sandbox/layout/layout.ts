import { readlinkSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { SallyportError } from "../../model/errors.js";
import { isWithin } from "../../model/paths.js";
import { zoneOf } from "../../policy/places.js";
import { PROTECTED_NAMES } from "../../policy/protected.js";
import { isSecret } from "../../policy/secrets.js";
import { ancestorsOf, entryAt, innermost } from "../files.js";
import type { Order } from "../order.js";
import type { Access, Profile } from "../profile.js";
import { harmfulIn } from "./git-control.js";
import { type Mount, type Mounts, mountAbove, showsDisk } from "./mounts.js";
import { guardedInHome, placesOf, ruleBases } from "./places.js";
import { holdsProtectedNames, type Landmark, type Surveyor } from "./survey.js";
import { type Baseline, linkAt } from "./sweep.js";

const MAX_WORKSPACE_DIRECTORIES = 100_000;
const MAX_OTHER_DIRECTORIES = 4000;
/** Temp is shared with everything on the machine, so only its top is searched. */
const TEMP_EXTENT = { maxDirectories: 300, maxDepth: 2 };
const MAX_TEMP_LANDMARKS = 100;

/** The machine's live state: sockets, devices and processes. The sandbox has its own. */
const LIVE = ["/dev", "/proc", "/run"];
const NIXOS = "/run/current-system";

const ORDER: readonly Access[] = ["hidden", "read", "write"];
const lesser = (a: Access, b: Access): Access => (ORDER.indexOf(a) < ORDER.indexOf(b) ? a : b);
const greater = (a: Access, b: Access): Access => (lesser(a, b) === a ? b : a);

/** Works out what a sandbox shows of the disk, from the profile and from what is there now. */
export class Layout {
  /** Real paths, with the most that each may be opened to. */
  private readonly candidates = new Map<string, Access>();
  /** Paths that get less than the profile would give them. */
  private readonly limits = new Map<string, Access>();
  private readonly links = new Map<string, string>();
  private readonly answers = new Map<string, Access>();
  readonly sockets = new Set<string>();
  readonly baseline: Baseline;

  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly surveyor: Surveyor,
  ) {
    for (const { name, opensTo } of placesOf(order, profile)) this.addPlace(name, opensTo);
    this.baseline = this.surveyAll();
  }

  /** Keeps a path, or what it links to, from being opened beyond `access`. */
  limit(name: string, access: Access): void {
    const path = resolveExisting(name);
    const isTooWide = this.order.site.workspaces.some((workspace) => isWithin(workspace, path));
    if (isTooWide && path !== name) return;
    this.limits.set(path, lesser(access, this.limits.get(path) ?? "write"));
    this.consider(path, "hidden");
  }

  /** Adds what the profile calls for to the back end's own mounts. */
  mounts(own: Mounts): Mounts {
    const mounts: Mounts = new Map(own);
    for (const path of [...this.candidates.keys()].sort()) {
      const mount = mounts.has(path) ? undefined : this.mountFor(path, mounts.get(mountAbove(mounts, path) ?? ""));
      if (mount) mounts.set(path, mount);
    }
    for (const [path, target] of this.links) {
      const above = mounts.get(mountAbove(mounts, path) ?? "");
      if (!mounts.has(path) && (above === undefined || above.kind === "empty"))
        mounts.set(path, { kind: "link", target });
    }
    return mounts;
  }

  private accessTo(path: string): Access {
    const access = this.answers.get(path) ?? this.profile.accessTo(path);
    this.answers.set(path, access);
    return lesser(access, this.limits.get(path) ?? "write");
  }

  private mountFor(path: string, above: Mount | undefined): Mount | undefined {
    const { home, tempDirs } = this.order.site;
    if (this.profile.hasOwnTemp && tempDirs.includes(path) && !this.order.site.workspaces.includes(path)) {
      return { kind: "empty", isWritable: true };
    }
    const inherited = showsDisk(above) ? (above.isWritable ? "write" : "read") : "hidden";
    const access = lesser(this.accessTo(path), greater(inherited, this.candidates.get(path) ?? "hidden"));
    if (access === inherited && (path !== home || access !== "hidden")) return undefined;
    const stats = entryAt(path);
    if (!stats || stats.isSymbolicLink()) return undefined;
    if (access !== "hidden" && !stats.isSocket()) return { kind: "bind", isWritable: access === "write" };
    return stats.isDirectory() ? { kind: "empty", isWritable: false } : { kind: "blocked" };
  }

  private consider(path: string, opensTo: Access): void {
    const { workspaces, tempDirs } = this.order.site;
    const isLive = LIVE.some((directory) => isWithin(path, directory)) && !isWithin(path, NIXOS);
    const isKept = !isLive || [...workspaces, ...tempDirs].some((each) => each !== "/dev/shm" && isWithin(path, each));
    if (isKept && path !== "/") this.candidates.set(path, greater(opensTo, this.candidates.get(path) ?? "hidden"));
  }

  private addPlace(name: string, opensTo: Access): void {
    const path = resolveExisting(name);
    this.consider(path, opensTo);
    if (path === name) return;
    // A secret or a start-up file that is a link is as guarded at its other end.
    if (guardedInHome(this.order).includes(name) && !this.profile.granted.some(({ via }) => via === name)) {
      this.limit(name, isSecret(this.order.site, name) && this.accessTo(name) === "hidden" ? "hidden" : "read");
    }
    if (opensTo === "hidden") return;
    for (const link of [name, ...ancestorsOf(name)].filter((each) => linkAt(each) !== undefined)) {
      this.links.set(join(resolveExisting(dirname(link)), basename(link)), resolveExisting(link));
    }
  }

  /** The directories outside the workspace that this command may see into. */
  private otherRoots(): string[] {
    const { site, policy } = this.order;
    const { toolchains, caches, gitDir } = this.profile.toolbox;
    const allowed = ruleBases(this.order, policy.allow);
    const isOpened = ([path, opensTo]: [string, Access]): boolean =>
      opensTo !== "hidden" &&
      !site.tempDirs.includes(path) &&
      path !== gitDir &&
      !["workspace", "system"].includes(zoneOf(site, path)) &&
      ![...toolchains, ...caches].some((tool) => isWithin(path, tool)) &&
      (allowed.includes(path) || this.accessTo(path) !== "hidden");
    const named = [
      ...this.profile.granted.filter(({ tree }) => tree).map(({ path }) => path),
      ...ruleBases(this.order, [...policy.ask, ...policy.deny]),
    ];
    const inSystem = named.filter((path) => zoneOf(site, path) === "system" && !isWithin(path, "/proc"));
    return [...new Set([...[...this.candidates].filter(isOpened).map(([path]) => path), ...inSystem])];
  }

  private surveyAll(): Baseline {
    const { site } = this.order;
    const { toolchains, caches, gitDir } = this.profile.toolbox;
    const roots = [
      ...new Set([...site.workspaces, ...(gitDir && !innermost(site.workspaces, gitDir) ? [gitDir] : [])]),
    ];
    const others = this.otherRoots();
    const skipped = new Set([
      ...roots,
      ...others,
      ...toolchains,
      ...caches,
      ...site.tempDirs,
      site.stateDir,
      site.home,
    ]);
    const survey = (): readonly Landmark[] => this.surveyWhole(roots, skipped);
    const inWorkspace = survey().filter((landmark) => !this.isDisposable(landmark));
    const inTemp = this.profile.hasOwnTemp
      ? []
      : this.surveyor.survey(site.tempDirs, { ...TEMP_EXTENT, skipped }).landmarks;
    const isPrivate = ({ kind, path }: Landmark): boolean =>
      kind === "socket" || (kind === "guarded" && this.accessTo(path) === "hidden");
    const outside = [
      ...this.surveyor.survey(others, { maxDirectories: MAX_OTHER_DIRECTORIES, skipped }).landmarks,
      ...this.surveyor
        .survey(toolchains, { maxDirectories: MAX_OTHER_DIRECTORIES, maxDepth: 1, skipped })
        .landmarks.filter(isPrivate),
      ...this.surveyor
        .survey([resolveExisting("/etc")], { maxDirectories: MAX_OTHER_DIRECTORIES, skipped })
        .landmarks.filter(isPrivate),
      ...inTemp.filter(isPrivate).slice(0, MAX_TEMP_LANDMARKS),
    ];
    for (const landmark of [...inWorkspace, ...outside]) this.addLandmark(landmark);
    const links = [...inWorkspace, ...outside].filter(
      ({ path }) => this.isGuardedLink(path) && this.accessTo(dirname(path)) === "write",
    );
    return {
      roots,
      survey,
      known: new Set(inWorkspace.map(({ path }) => path)),
      links: new Map(links.map(({ path }) => [path, readlinkSync(path)])),
      absent: this.creatable(others),
    };
  }

  private surveyWhole(roots: readonly string[], skipped: ReadonlySet<string>): readonly Landmark[] {
    const { landmarks, isComplete } = this.surveyor.survey(roots, {
      maxDirectories: MAX_WORKSPACE_DIRECTORIES,
      skipped,
    });
    if (isComplete) return landmarks;
    const limit = MAX_WORKSPACE_DIRECTORIES.toLocaleString("en");
    throw new SallyportError(
      "limit-reached",
      `The workspace has over ${limit} directories, too many to search for secrets.`,
    );
  }

  /** The guarded names that are absent from the top of home, or of another writable directory. */
  private creatable(others: readonly string[]): string[] {
    const { site, policy } = this.order;
    const writable = others.filter((path) => this.accessTo(path) === "write" && entryAt(path)?.isDirectory());
    if (writable.length === 0) return [];
    const names = [
      ...guardedInHome(this.order),
      ...ruleBases(this.order, [...policy.ask, ...policy.deny]),
      ...writable.flatMap((root) =>
        PROTECTED_NAMES.filter((name) => !name.startsWith(".git/")).map((name) => `${root}/${name}`),
      ),
    ];
    return [...new Set(names.filter((name) => !entryAt(name)).map(resolveExisting))].filter(
      (path) => innermost(writable, path) && !innermost(site.workspaces, path) && !this.profile.mayCreate(path),
    );
  }

  /** A harmless repository among build output is left free to be deleted, and is checked after the run as a new one. */
  private isDisposable({ path }: Landmark): boolean {
    const gitDir = /^.*?\/[^/]*\.git(?=\/|$)/s.exec(path)?.[0];
    const workspace = gitDir && innermost(this.order.site.workspaces, gitDir);
    if (!gitDir || !workspace) return false;
    const isOutput = /\/(?:_?build|target|out|\.?te?mp|\.cache|node_modules)\//.test(gitDir.slice(workspace.length));
    return (
      isOutput &&
      entryAt(gitDir)?.isDirectory() === true &&
      ["config", "hooks"].every((name) => harmfulIn(`${gitDir}/${name}`).length === 0)
    );
  }

  private isGuardedLink(path: string): boolean {
    return (
      linkAt(path) !== undefined &&
      (holdsProtectedNames(path) || this.accessTo(path) !== "write") &&
      !this.isGranted(path)
    );
  }

  private isGranted(path: string): boolean {
    return this.profile.granted.some(
      (effect) => effect.kind === "write" && (effect.path === path || effect.via === path),
    );
  }

  private addLandmark({ path, kind }: Landmark): void {
    if (kind === "socket") this.sockets.add(path);
    else if (kind === "opaque") this.limit(path, "hidden");
    else if (kind === "link" || linkAt(path) !== undefined) this.addLink(path);
    else if (kind === "git-control" && !this.isGranted(path)) this.limit(path, "read");
    else this.consider(path, "write");
  }

  /** What holds for a link's name holds for the file behind it. */
  private addLink(path: string): void {
    const target = resolveExisting(path);
    if (target === path || this.isGranted(path)) return;
    const isFile = statSync(target, { throwIfNoEntry: false })?.isFile() === true;
    if (!isFile && !innermost(this.order.site.workspaces, target)) return;
    const isReadable = this.profile.granted.some(({ via }) => via === path) || this.accessTo(path) !== "hidden";
    if (this.isGuardedLink(path)) this.limit(path, isReadable ? "read" : "hidden");
  }
}
