// Gives each changed file its content's id, and each changed folder a saved listing.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { roomIn, type Unsaved } from "../../analysis/files/unsavable.js";
import { systemCode } from "../../model/errors.js";
import { fromBytes, toBytes } from "../../platform/bytes.js";
import { entryAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { copyDatabase } from "../../store/driver.js";
import { isDatabase, mainFileOf, mayBeDatabase, withJournals } from "../databases.js";
import { CHUNK_BYTES, Shrunk } from "../store/contents.js";
import { type Entry, type FileEntry, onDisk, stampFrom, stateOf, TICK_MS } from "../store/entries.js";
import { fitBudget } from "./budget.js";
import { copyFile, idOfFile, keepObject, takeTurns } from "./copy.js";
import type { Folder } from "./folder.js";
import type { Surroundings } from "./walk.js";

/** Less than this is quicker to copy than to ask git about. */
const WORTH_ASKING = { files: 200, bytes: 4 * 1024 * 1024 };

interface Changed {
  readonly folder: Folder;
  readonly name: string;
  readonly path: string;
  readonly entry: FileEntry;
}

function changedIn(top: Folder): Changed[] {
  const changed: Changed[] = [];
  for (const folder of top.unsettled()) {
    for (const [name, entry] of folder.entries) {
      if (entry.kind === "file" && entry.id === "" && !folder.dropped.has(name))
        changed.push({ folder, name, path: `${folder.path}/${name}`, entry });
    }
  }
  return changed;
}

function reasonFor(error: unknown): Unsaved["why"] | undefined {
  const code = systemCode(error);
  if (code === "ENOSPC" || code === "EDQUOT") return "full";
  if (error instanceof Shrunk || code === "ELOOP" || code === "ERR_SQLITE_ERROR") return "busy";
  return code === "EACCES" || code === "EPERM" || code === "EIO" ? "unreadable" : undefined;
}

/** One snapshot's work on the files that have changed. */
export class Saver {
  /** Reads that start before this may miss a write that leaves the file's times as they were. */
  private readonly settlesAt = performance.now() + TICK_MS;

  constructor(private readonly around: Surroundings) {}

  /** Returns the snapshot, and what it could not take in. */
  async save(top: Folder): Promise<{ snapshot: string; unsaved: Unsaved[] }> {
    if (this.around.hasObjects) await this.findCommitted(changedIn(top));
    fitBudget(top, () => roomIn(this.around.contents.directory));
    const changed = changedIn(top);
    const isCostly = ({ name, entry: { size, held } }: Changed): boolean =>
      held === undefined && (size > CHUNK_BYTES || mayBeDatabase(size) || mainFileOf(name) !== name);
    const costly = changed.filter(isCostly);
    if (costly.some((each) => this.isFresh(each))) await sleep(TICK_MS);
    for (const each of changed) await this.settle(each, () => this.copy(each));
    for (const [path, { folder, name }] of new Map(costly.map((each) => [mainFileOf(each.path), each])))
      await this.keepConsistent(folder, mainFileOf(name), path);
    const unsaved: Unsaved[] = [];
    return { snapshot: await this.seal(top, unsaved), unsaved };
  }

  private isFresh({ path, entry }: Changed): boolean {
    if (performance.now() >= this.settlesAt && entry.stamp % 1000 !== 0) return false;
    const changedMs = entryAt(onDisk(path))?.ctimeMs ?? 0;
    const ageMs = Math.abs(Date.now() - changedMs);
    // Some file systems keep whole seconds.
    return changedMs % 1000 === 0 ? ageMs < 2000 : performance.now() < this.settlesAt && ageMs < 2 * TICK_MS;
  }

  private async findCommitted(changed: readonly Changed[]): Promise<void> {
    const files = changed.filter(({ entry }) => entry.held === undefined);
    const bytes = files.reduce((sum, { entry }) => sum + entry.size, 0);
    if (files.length < WORTH_ASKING.files && bytes < WORTH_ASKING.bytes) return;
    for (const each of files) {
      const id = await this.around.facts.blobOf(each.folder, each.name);
      if (id === undefined) continue;
      await this.settle(each, async () => ((await idOfFile(each.path)) === id ? { id, held: "committed" } : {}));
    }
  }

  private async copy({ path, entry }: Changed): Promise<Partial<FileEntry>> {
    const { contents } = this.around;
    if (entry.held === "object") return keepObject(contents, path, entry);
    return copyFile(contents, path).catch(() => copyFile(contents, path));
  }

  /** Replaces a changed file's entry by what `read` adds to it, or by the reason why it could not be read. */
  private async settle(changed: Changed, read: () => Promise<Partial<FileEntry>>): Promise<void> {
    const { folder, name, path, entry } = changed;
    await takeTurns();
    if ((entry.mode & 0o400) === 0) this.around.access.borrow(path, 0o400);
    const stamp = entry.held === undefined && this.isFresh(changed) ? 0 : entry.stamp;
    try {
      folder.entries.set(name, { ...entry, stamp, ...(await read()) });
    } catch (error) {
      const why = reasonFor(error);
      if (why) folder.entries.set(name, { kind: "left-out", why, stamp });
      else if (systemCode(error) === "ENOENT" && !entryAt(onDisk(path))) folder.entries.delete(name);
      else throw error;
      folder.markStale();
    }
  }

  /** Files that stood still while they were copied are as a crash would leave them. Otherwise SQLite makes the copy. */
  private async keepConsistent(folder: Folder, name: string, path: string): Promise<void> {
    const stoodStill = withJournals(name).every((each) => {
      const [saved, stats] = [folder.entries.get(each), entryAt(onDisk(`${folder.path}/${each}`))];
      return saved?.kind === "file" ? stats && saved.stamp === stampFrom(stats) : !saved && !stats;
    });
    const entry = folder.entries.get(name);
    if (stoodStill || entry?.kind !== "file" || !isDatabase(path)) return;
    const { contents } = this.around;
    const copy = contents.pathOf(`draft-${randomId()}`);
    await this.settle({ folder, name, path, entry }, async () => {
      try {
        await copyDatabase(fromBytes(path), copy);
        return { ...(await copyFile(contents, toBytes(copy))), stamp: 0, held: undefined };
      } finally {
        for (const each of [...withJournals(copy), `${copy}-shm`]) rmSync(each, { force: true });
      }
    });
    const result = folder.entries.get(name);
    for (const journal of withJournals(name).slice(1)) {
      if (result?.kind === "left-out" && folder.entries.has(journal)) folder.entries.set(journal, result);
      else folder.entries.delete(journal);
    }
    folder.markStale();
  }

  /** A folder with something unsaved stays unsettled, so that each snapshot finds that again. */
  private async seal(folder: Folder, unsaved: Unsaved[]): Promise<string> {
    if (!folder.isUnsettled && folder.saved) return folder.saved.id;
    // The store is watched too, and too many of its events in one turn would count as lost ones.
    await takeTurns();
    const found = unsaved.length;
    const listing = new Map<string, Entry>([...folder.entries, ...folder.dropped]);
    for (const [name, entry] of listing) {
      if (entry.kind === "left-out" && entry.why !== "secret" && entry.why !== "generated")
        unsaved.push({ path: fromBytes(`${folder.path}/${name}`), why: entry.why });
    }
    const inners = [...folder.folders].filter(([name]) => !folder.dropped.has(name));
    for (const [name, inner] of inners)
      listing.set(name, { kind: "directory", mode: inner.mode, id: await this.seal(inner, unsaved) });
    // A change may have been reported meanwhile, in a folder that was already sealed.
    const isUnsettled = folder.isStale || inners.some(([, inner]) => inner.isUnsettled);
    const last = folder.saved;
    const isSame =
      last?.listing.size === listing.size &&
      [...listing].every(([name, entry]) => isAlike(entry, last.listing.get(name)));
    folder.saved = { id: last && isSame ? last.id : this.around.contents.putListing(listing), listing };
    folder.isUnsettled = isUnsettled || unsaved.length > found;
    folder.weight = undefined;
    return folder.saved.id;
  }
}

function isAlike(entry: Entry, last: Entry | undefined): boolean {
  if (entry === last || entry.kind === "file") return entry === last;
  if (entry.kind === "directory" && last?.kind === "directory" && entry.id !== last.id) return false;
  return (
    stateOf(entry) === stateOf(last) &&
    (entry.kind !== "left-out" || last?.kind !== "left-out" || entry.why === last.why)
  );
}
