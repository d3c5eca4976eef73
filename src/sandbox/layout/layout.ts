import { basename, dirname, join } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { remembered } from "../../model/memory.js";
import { ancestorsOf, entryAt, innermost, linkAt, targetAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import type { Access, Profile } from "../../policy/profile.js";
import { isSecret } from "../../policy/secrets.js";
import type { Order } from "../order.js";
import { hooksNamedAt } from "./git-control.js";
import { type Mount, type Mounts, mountAbove, showsDisk } from "./mounts.js";
import { guardedInHome, placesOf } from "./places.js";
import { Search } from "./search.js";
import { holdsProtectedNames, type Landmark, type Surveyor } from "./survey.js";
import type { Baseline } from "./sweep.js";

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
    surveyor: Surveyor,
  ) {
    for (const { name, opensTo } of placesOf(order, profile)) this.addPlace(name, opensTo);
    const opened = [...this.candidates].filter(([, opensTo]) => opensTo !== "hidden").map(([path]) => path);
    const search = new Search(order, profile, surveyor, opened);
    const landmarks = search.everywhere();
    for (const landmark of landmarks) this.addLandmark(landmark);
    for (const path of landmarks.flatMap((landmark) => hooksNamedAt(landmark, order.site)))
      if (!this.isGranted(path)) this.limit(path, "read");
    for (const { path } of order.unsaved ?? []) this.limit(path, "read");
    const paths = landmarks.map(({ path }) => path);
    const links = paths.filter((path) => this.isGuardedLink(path) && this.accessTo(dirname(path)) === "write");
    this.baseline = {
      search,
      known: new Set(paths),
      links: new Map(links.filter((path) => innermost(search.roots, path)).map((path) => [path, linkAt(path) ?? ""])),
      absent: search.creatable(),
    };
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
    const access = remembered(this.answers, path, this.profile.accessTo);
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
    const isFile = targetAt(target)?.isFile() === true;
    if (!isFile && !innermost(this.order.site.workspaces, target)) return;
    const isReadable = this.profile.granted.some(({ via }) => via === path) || this.accessTo(path) !== "hidden";
    if (this.isGuardedLink(path)) this.limit(path, isReadable ? "read" : "hidden");
  }
}
