import { createHash, type Hash } from "node:crypto";
import {
  chmodSync,
  constants,
  copyFileSync,
  linkSync,
  type PathLike,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { entryAt, textAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import type { Entry, FileEntry, Listing } from "./entries.js";

/** A larger file is kept in pieces of this size, so that a change to one part does not copy the rest. */
export const CHUNK_BYTES = 256 * 1024;
/** A smaller object is copied, which costs no more and does not share the original's fate. */
export const LINKED_FROM_BYTES = 64 * 1024;
/** Each copy is given this time once it is whole. Any later write changes it, so damage shows without a read. */
const SEALED_SECONDS = 1e9;

/** The store no longer has some content as it was saved. */
export class Damage extends Error {
  constructor() {
    super("the saved copy is damaged");
  }
}

/** The file grew shorter while it was read. */
export class Shrunk extends Error {}

/** Content is named as git names it, so that the index tells which files git's objects hold already. */
export const hashFor = (size: number): Hash => createHash("sha1").update(`blob ${size}\0`);
export const idOf = (data: Buffer): string => hashFor(data.length).update(data).digest("hex");
export const EMPTY_ID = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** The first `size` bytes of an open file. Each piece is good only until the next is asked for. */
export function* piecesOf(fd: number, size: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  for (let position = 0; position < size; position += CHUNK_BYTES) {
    const length = Math.min(CHUNK_BYTES, size - position);
    if (readSync(fd, buffer, 0, length, position) < length) throw new Shrunk();
    yield buffer.subarray(0, length);
  }
}

/** Saved files and listings, each stored once under a name made from its content. */
export class Contents {
  /** What this process has copied since it was last set to zero. */
  addedBytes = 0;
  private readonly draft: string;

  constructor(readonly directory: string) {
    this.draft = `${directory}/draft-${randomId()}`;
  }

  pathOf(name: string): string {
    return `${this.directory}/${name}`;
  }

  isSealed(name: string): boolean {
    const stats = entryAt(this.pathOf(name));
    return stats?.mtimeMs === SEALED_SECONDS * 1000 && stats.size > 0 && stats.isFile();
  }

  put(data: Buffer, name: string = idOf(data)): string {
    if (data.length === 0 || this.isSealed(name)) return name;
    this.store(name, () => writeFileSync(this.draft, data, { mode: 0o600 }));
    this.addedBytes += data.length;
    return name;
  }

  get(id: string): Buffer {
    const data = entryAt(this.pathOf(id))?.isFile() ? readFileSync(this.pathOf(id)) : Buffer.alloc(0);
    if (idOf(data) !== id) throw new Damage();
    return data;
  }

  putListing(listing: Listing): string {
    return this.put(Buffer.from(JSON.stringify([...listing])));
  }

  listing(id: string): Listing {
    return new Map<string, Entry>(JSON.parse(this.get(id).toString()));
  }

  /** Has the file system share a file's blocks with a copy, which `name` is then given. False where it cannot. */
  clone(source: PathLike, name: (copy: string) => string): boolean {
    try {
      copyFileSync(source, this.draft, constants.COPYFILE_FICLONE_FORCE);
    } catch {
      return false;
    }
    this.addedBytes += entryAt(this.draft)?.size ?? 0;
    this.store(name(this.draft), () => chmodSync(this.draft, 0o600));
    return true;
  }

  putChunkList(id: string, chunks: readonly string[]): void {
    this.put(Buffer.from(chunks.join("\n")), `${id}.chunks`);
  }

  /** Git never changes an object's file, so a second name keeps it at no cost. False where it has to be copied. */
  link(source: PathLike, id: string): boolean {
    try {
      rmSync(this.pathOf(id), { recursive: true, force: true });
      linkSync(source, this.pathOf(id));
      return true;
    } catch {
      return false;
    }
  }

  putCopy(source: PathLike, { id, size }: FileEntry): void {
    this.store(id, () => copyFileSync(source, this.draft, constants.COPYFILE_FICLONE));
    this.addedBytes += size;
  }

  /** The names that hold a file's content, in order, and the list of them where there is one. */
  namesOf({ id, size, held }: FileEntry): { parts: string[]; list?: string } {
    if (size === 0 || held === "committed") return { parts: [] };
    const list = `${id}.chunks`;
    const chunks = size > CHUNK_BYTES && held === undefined ? textAt(this.pathOf(list)) : undefined;
    return chunks === undefined
      ? { parts: [id] }
      : { parts: chunks.split("\n").map((name) => name.slice(0, 40)), list };
  }

  holds(entry: FileEntry): boolean {
    if (entry.held === "object" && entry.size >= LINKED_FROM_BYTES)
      return entryAt(this.pathOf(entry.id))?.size === entry.size;
    const { parts, list } = this.namesOf(entry);
    return (list === undefined || this.isSealed(list)) && parts.every((name) => this.isSealed(name));
  }

  private store(name: string, write: () => void): void {
    try {
      write();
      utimesSync(this.draft, SEALED_SECONDS, SEALED_SECONDS);
      if (entryAt(this.pathOf(name))?.isDirectory()) rmSync(this.pathOf(name), { recursive: true });
      renameSync(this.draft, this.pathOf(name));
    } catch (error) {
      rmSync(this.draft, { force: true });
      throw error;
    }
  }
}
