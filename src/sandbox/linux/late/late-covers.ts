// Keeps a running sandbox true to its layout. A mount lapses when its file is replaced, and a new file never had one.
import { basename, dirname } from "node:path";
import { ancestorsOf, entryAt, identityAt, innermost, namesIn, stampOf } from "../../../platform/files.js";
import { watchDirectory } from "../../../platform/watch.js";
import type { Access, Profile } from "../../../policy/profile.js";
import { isEnvFileName, isSecret } from "../../../policy/secrets.js";
import { type Mounts, mountAbove, showsDisk } from "../../layout/mounts.js";
import type { Order } from "../../order.js";
import type { Family } from "../family.js";
import { coverLate } from "../mounts/secret-mounts.js";
import type { Sandbox } from "../sandbox.js";
import { unixSocketsOf } from "../socket-tables.js";
import { Authorship } from "./authorship.js";
import { type LateSocket, LateSockets } from "./late-sockets.js";

/** How often what is not watched is looked at. */
const POLL_MS = 100;

export interface LateTerms {
  readonly order: Order;
  readonly profile: Profile;
  readonly sandbox: Sandbox;
  readonly family: Family;
  /** Called where something could not be covered in time. The sandbox must not go on. */
  onFailure(path: string): void;
}

interface Cover {
  readonly access: Access;
  readonly version: string | undefined;
}

/** A stand-in is made from the content, so it is out of date once that changes. */
const versionOf = (path: string): string | undefined =>
  isEnvFileName(basename(path)) ? `${identityAt(path)} ${stampOf(path)}` : identityAt(path);

const isEmpty = (path: string): boolean =>
  entryAt(path)?.isDirectory() ? namesIn(path).length === 0 : !entryAt(path)?.size;

/** The mounts that hold something back from a directory of the user's, with the most that each path may be opened to. */
function guardsOf(mounts: Mounts, profile: Profile): [string, Access][] {
  return [...mounts].flatMap(([path, mount]): [string, Access][] => {
    const above = mounts.get(mountAbove(mounts, path) ?? "");
    if (!showsDisk(above) || mount.kind === "device") return [];
    if (showsDisk(mount)) return above.isWritable && !mount.isWritable ? [[path, "read"]] : [];
    return [[path, mount.kind === "bind" && profile.accessTo(path) !== "hidden" ? "read" : "hidden"]];
  });
}

export class LateCovers {
  readonly authorship: Authorship;
  private readonly covers = new Map<string, Cover>();
  private readonly own = new Set<string>();
  private readonly sockets: LateSockets;
  private readonly unwatch: (() => void)[];
  /** What was absent at the last poll. */
  private absent: ReadonlySet<string> = new Set();
  private timer: NodeJS.Timeout;
  private covering = 0;
  private isClosed = false;

  constructor(private readonly terms: LateTerms) {
    const { order, profile, family, sandbox } = terms;
    const { search } = sandbox.baseline;
    const sockets: string[] = [];
    for (const [path, access] of guardsOf(sandbox.mounts, profile)) {
      if (entryAt(path)?.isSocket()) sockets.push(path);
      else this.covers.set(path, { access, version: versionOf(path) });
    }
    this.sockets = new LateSockets(order, sandbox.mounts, search, sockets);
    this.authorship = new Authorship(family, order.site.root);
    const near = [...this.covers.keys()].map(dirname).filter((directory) => innermost(search.roots, directory));
    this.unwatch = [...new Set([...search.roots, order.cwd, ...near])].flatMap(
      (directory) => watchDirectory(directory, (name) => name && this.look(`${directory}/${name}`)) ?? [],
    );
    this.timer = setTimeout(() => this.poll(), POLL_MS);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const unwatch of this.unwatch) unwatch();
  }

  private async poll(): Promise<void> {
    const startedMs = Date.now();
    // What could not be read is tried again at the next poll.
    await this.lookEverywhere().catch(() => undefined);
    // A workspace that takes long to search is searched less often.
    const waitMs = Math.min(10 * POLL_MS, Math.max(POLL_MS, 5 * (Date.now() - startedMs)));
    if (!this.isClosed) this.timer = setTimeout(() => this.poll(), waitMs);
  }

  private async lookEverywhere(): Promise<void> {
    const { search, known } = this.terms.sandbox.baseline;
    await search.catchUp();
    if (this.isClosed) return;
    const found = search.inWorkspace().landmarks.flatMap(({ path }) => (known.has(path) ? [] : path));
    for (const path of [...this.covers.keys(), ...found]) this.look(path);
    for (const socket of this.sockets.takeNew()) void this.coverSocket(socket);
    // An editor's save leaves a name free for an instant. What appears after longer is new, and may be the sandbox's.
    const absent = new Set([...this.covers.keys()].filter((path) => !entryAt(path)));
    for (const path of absent) if (this.absent.has(path)) known.delete(path);
    this.absent = absent;
    this.authorship.sample();
  }

  private look(path: string): void {
    const known = this.covers.get(path);
    if (this.own.has(path) || (known && known.version === versionOf(path))) return;
    const access = known?.access ?? this.accessToNew(path);
    const stats = access === "write" ? undefined : entryAt(path);
    if (!stats?.isFile() && !stats?.isDirectory()) return;
    const { keptBack, masks } = this.terms.sandbox;
    this.covers.set(path, { access, version: versionOf(path) });
    void this.whileStopped(path, () => coverLate(path, access, keptBack, masks));
  }

  /** A new protected file is left to the sweep. */
  private accessToNew(path: string): Access {
    const { profile } = this.terms;
    const access = profile.accessTo(path);
    if (!isSecret(profile.site, path)) return access === "hidden" && !this.isBelowCover(path) ? access : "write";
    if (isEmpty(path) || this.isBelowCover(path)) return "write";
    if (access !== "write" && !this.authorship.mayHaveMade(path)) return access;
    this.own.add(path);
    return "write";
  }

  private isBelowCover(path: string): boolean {
    const { roots } = this.terms.sandbox.baseline.search;
    return ancestorsOf(path).some((each) => this.covers.get(each)?.access === "hidden" && innermost(roots, each));
  }

  /** The far end of a connection is listed among the sockets of whoever made it, under the server's name. */
  private coverSocket({ path, name }: LateSocket): Promise<void> {
    const { sandbox, family } = this.terms;
    return this.whileStopped(path, async () => {
      await sandbox.masks.cover([path]);
      const [member] = family.members();
      if (member !== undefined && unixSocketsOf(member).some((socket) => socket.isConnected && socket.path === name))
        throw new Error("it is in use");
    });
  }

  /** A mount takes some milliseconds, during which a server that watches the file would read it. So all is stopped. */
  private async whileStopped(path: string, cover: () => Promise<void>): Promise<void> {
    const { family, onFailure } = this.terms;
    const version = versionOf(path);
    if (this.covering++ === 0) family.signal("SIGSTOP");
    try {
      await cover();
    } catch {
      if (versionOf(path) === version && !this.isClosed) onFailure(path);
    } finally {
      if (--this.covering === 0) family.signal("SIGCONT");
    }
  }
}
