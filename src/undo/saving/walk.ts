import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { isScratchDirectory } from "../../analysis/files/generated.js";
import { holdsSecret } from "../../analysis/files/secret-files.js";
import { UNDO_LIMITS } from "../../analysis/files/unsavable.js";
import { systemCode } from "../../model/errors.js";
import type { Environment, Site } from "../../model/site.js";
import { fromBytes, toBytes } from "../../platform/bytes.js";
import { entryAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { watchDirectory } from "../../platform/watch.js";
import type { BorrowedAccess } from "../access.js";
import { isSharedMemory } from "../databases.js";
import { gitDirHolding } from "../git-directories.js";
import { type Contents, Damage } from "../store/contents.js";
import {
  type Entry,
  type FileEntry,
  type LeftOut,
  modeFrom,
  objectNameOf,
  onDisk,
  stampFrom,
} from "../store/entries.js";
import { takeTurns } from "./copy.js";
import { Folder } from "./folder.js";
import type { GitFacts } from "./git-facts.js";

/** Past these, a directory is left out unseen. */
const MAX_NAMES = 2 * UNDO_LIMITS.files;
const MAX_VISITED = 1_000_000;
/** Programs map large files into memory, and the kernel reports no write to those. */
const POLLED_FROM_BYTES = 1024 * 1024;

const SCRATCH_LIMITS = { names: 200, bytes: 1024 * 1024 };

/** Locks, unfinished files and caches in a git directory. */
const GIT_PASSING =
  /\.lock$|\/objects\/(?:.+\/)?(?:\.?tmp[_-].*|.+\.(?:bitmap|rev)|multi-pack-index|commit-graphs?)$|\/lfs\/(?:tmp|cache)$/;

export interface Surroundings {
  readonly site: Site;
  readonly env: Environment;
  readonly contents: Contents;
  readonly facts: GitFacts;
  readonly access: BorrowedAccess;
  /** The snapshot takes in git's objects, so it need not copy what they hold. */
  readonly hasObjects: boolean;
  /** Build output is taken in like anything else. */
  readonly takesOutput: boolean;
  /** Where set, folders are watched, and this gets the files that no watch reports. */
  readonly polled?: Map<string, { folder: Folder; stamp: number }>;
}

const leftOut = (why: LeftOut["why"], stats?: Stats): LeftOut =>
  stats?.isFile() && why !== "generated"
    ? { kind: "left-out", why, stamp: stampFrom(stats) }
    : { kind: "left-out", why };

/** Brings folders up to date with the disk. It reads no file: one that has changed gets an entry with no id. */
export class Walk {
  /** Git has removed objects, so what was known to be among them may be so no more. */
  hasLostObjects = false;
  /** Some file has another name too, under which a write to it shows. */
  hasHardLinks = false;
  private visited = 0;
  private readonly stateDir: string;

  constructor(private readonly around: Surroundings) {
    this.stateDir = toBytes(around.site.stateDir);
  }

  /** Throws `Damage` where the store lacks something that an earlier snapshot saved. */
  async visit(folder: Folder): Promise<void> {
    if (!folder.isUnsettled) return;
    await takeTurns();
    folder.dropped.clear();
    folder.weight = undefined;
    if (folder.isStale) await this.list(folder);
    for (const [name, inner] of folder.folders) {
      try {
        await this.visit(inner);
      } catch (error) {
        const code = systemCode(error);
        if (code === undefined) throw error;
        inner.forget();
        folder.folders.delete(name);
        if (code !== "ENOENT") folder.entries.set(name, leftOut(code === "E2BIG" ? "many" : "unreadable"));
      }
    }
  }

  private namesIn(folder: Folder): string[] {
    if (folder.reach !== "all") return [...folder.reach.keys()];
    if (this.around.polled) {
      const stop = watchDirectory(onDisk(folder.path), () => folder.markStale());
      folder.stopWatching?.();
      folder.stopWatching = stop;
      folder.isStale = stop === undefined;
    }
    const names = readdirSync(onDisk(folder.path), "latin1");
    this.visited += names.length;
    if (names.length > MAX_NAMES || this.visited > MAX_VISITED) throw Object.assign(new Error(), { code: "E2BIG" });
    return names;
  }

  private isInGit(path: string): boolean {
    return gitDirHolding(this.around.site, path) !== undefined;
  }

  private async list(folder: Folder): Promise<void> {
    const { site, access } = this.around;
    const names = this.namesIn(folder);
    const isInGit = this.isInGit(folder.path);
    const hasGit =
      folder.reach === "all" ? names.includes(".git") : entryAt(onDisk(`${folder.path}/.git`)) !== undefined;
    // A repository of dotfiles in home is not the project's.
    folder.isCheckout = hasGit && !isWithin(site.home, fromBytes(folder.path) || "/");
    const entries = new Map<string, Entry>();
    const folders = new Map<string, Folder>();
    for (const name of names) {
      const path = `${folder.path}/${name}`;
      const stats = statsOf(path, folder);
      if (!stats || (isInGit && GIT_PASSING.test(path))) continue;
      if (stats.isSymbolicLink()) entries.set(name, { kind: "link", target: readlinkSync(onDisk(path), "latin1") });
      else if (stats.isFile()) {
        if (isSharedMemory(path)) continue;
        entries.set(
          name,
          this.unchanged(folder, name, stats) ?? (await this.changed(folder, name, stats, names.length)),
        );
        this.poll(path, folder, stats, entries.get(name));
      } else if (stats.isDirectory() && path !== this.stateDir) {
        if (!isInGit && (await this.isRebuilt(folder, name, stats, names.length)))
          entries.set(name, leftOut("generated"));
        else {
          access.borrow(path, 0o500, stats);
          folders.set(name, this.folderAt(folder, name, stats));
        }
      }
    }
    for (const [name, old] of folder.folders) if (folders.get(name) !== old) old.forget();
    if (folder.reach === "all") this.noteLostObjects(folder, new Set(names));
    Object.assign(folder, { entries, folders });
  }

  /** Scratch is saved only where that is cheap. `neighbours` counts the names in the folder. */
  private async isRebuilt(folder: Folder, name: string, stats: Stats, neighbours: number): Promise<boolean> {
    if (this.around.takesOutput) return false;
    const standing = await this.around.facts.standingOf(folder, name, stats.isDirectory());
    if (standing !== "scratch") return standing === "rebuilt";
    const isTop = stats.isDirectory() && isScratchDirectory(name);
    return !isTop && (neighbours > SCRATCH_LIMITS.names || (stats.isFile() && stats.size > SCRATCH_LIMITS.bytes));
  }

  private noteLostObjects({ path, saved }: Folder, names: ReadonlySet<string>): void {
    for (const [name, entry] of saved?.listing ?? []) {
      if (names.has(name)) continue;
      const heldObjects =
        entry.kind === "directory" &&
        (name === ".git" || this.isInGit(path)) &&
        /\.git$|\/objects\b/.test(`${path}/${name}`);
      this.hasLostObjects ||= heldObjects || (entry.kind === "file" && entry.held === "object");
    }
  }

  private folderAt(parent: Folder, name: string, stats: Stats): Folder {
    let folder = parent.folders.get(name);
    if (folder?.inode !== stats.ino) {
      const reach = parent.reach === "all" ? "all" : (parent.reach.get(name) ?? "all");
      folder = new Folder(`${parent.path}/${name}`, reach, parent);
      const saved = parent.saved?.listing.get(name);
      if (saved?.kind === "directory") folder.saved = { id: saved.id, listing: this.around.contents.listing(saved.id) };
    }
    return Object.assign(folder, { inode: stats.ino, mode: modeFrom(stats) });
  }

  private unchanged(folder: Folder, name: string, stats: Stats): FileEntry | undefined {
    const entry = folder.saved?.listing.get(name);
    if (entry?.kind !== "file" || entry.stamp !== stampFrom(stats) || entry.inode !== stats.ino) return undefined;
    if (entry.size !== stats.size || (entry.held === "committed" && !this.around.hasObjects)) return undefined;
    // What this process has already seen in the store is not looked for again.
    if (folder.entries.get(name) !== entry && !this.around.contents.holds(entry)) throw new Damage();
    return entry;
  }

  private async changed(folder: Folder, name: string, stats: Stats, neighbours: number): Promise<Entry> {
    const isInGit = this.isInGit(folder.path);
    const path = `${folder.path}/${name}`;
    const { size } = stats;
    const entry: FileEntry = {
      kind: "file",
      mode: modeFrom(stats),
      size,
      id: "",
      inode: stats.ino,
      stamp: stampFrom(stats),
    };
    if (isInGit && objectNameOf(path) !== undefined) return { ...entry, held: "object" };
    if (!isInGit && holdsSecret(this.around.site, fromBytes(path), this.around.env)) return leftOut("secret", stats);
    if (!isInGit && (await this.isRebuilt(folder, name, stats, neighbours))) return leftOut("generated");
    return size > UNDO_LIMITS.fileBytes ? leftOut("large", stats) : entry;
  }

  private poll(path: string, folder: Folder, stats: Stats, entry: Entry | undefined): void {
    if (entry?.kind !== "file" || entry.held === "object") return;
    this.hasHardLinks ||= stats.nlink > 1;
    if (stats.nlink > 1 || stats.size >= POLLED_FROM_BYTES)
      this.around.polled?.set(path, { folder, stamp: stampFrom(stats) });
  }
}

/** Undefined where nothing is there. Any other failure makes the whole folder unreadable. */
function statsOf(path: string, folder: Folder): Stats | undefined {
  return folder.reach === "all" ? lstatSync(onDisk(path), { throwIfNoEntry: false }) : entryAt(onDisk(path));
}
