import { lstatSync, readFileSync, statSync } from "node:fs";

export interface IndexEntry {
  readonly path: string;
  readonly kind: "file" | "link" | "submodule";
  /** Marked assume-unchanged or skip-worktree, so that git does not report its edits. */
  readonly isUnwatched: boolean;
  /** Where the entry stands, for one that is an ordinary staged file: in no conflict, and not merely announced. */
  readonly record?: { readonly index: IndexFile; readonly offset: number };
}

interface IndexFile {
  readonly bytes: Buffer;
  readonly writtenNs: bigint;
}

const HEADER_BYTES = 12;
const HASH_BYTES = 20;
const CTIME_OFFSET = 0;
const MTIME_OFFSET = 8;
const INODE_OFFSET = 20;
const MODE_OFFSET = 24;
const SIZE_OFFSET = 36;
/** Ten 32-bit fields and a hash come first. */
const FLAGS_OFFSET = 40 + HASH_BYTES;
const ASSUME_UNCHANGED = 0x8000;
const EXTENDED = 0x4000;
const STAGE = 0x3000;
const SKIP_WORKTREE = 0x4000;
const NAME_LENGTH = 0xfff;
const SUBMODULE_MODE = 0o160000;

export const kindOfMode = (mode: number): IndexEntry["kind"] =>
  mode === SUBMODULE_MODE ? "submodule" : mode === 0o120000 ? "link" : "file";

const bytesOf = (file: string): Buffer | undefined =>
  statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;

/** A scan for the mode's four bytes, which is far quicker than reading every name of a large index. */
export function mayHoldSubmodule(file: string): boolean {
  const mode = Buffer.alloc(4);
  mode.writeUInt32BE(SUBMODULE_MODE);
  const bytes = bytesOf(file);
  // A split index keeps most of its entries in another file, which its `link` extension names.
  return bytes !== undefined && (bytes.includes(mode) || bytes.includes("link\0"));
}

/**
 * The entries of an index in its usual form, which spares the commonest commands a process. Undefined for the other
 * forms (compressed names, split, sparse, SHA-256), about which git has to be asked.
 */
export function readIndex(file: string): IndexEntry[] | undefined {
  const writtenNs = statSync(file, { bigint: true, throwIfNoEntry: false })?.mtimeNs ?? 0n;
  const bytes = bytesOf(file);
  if (!bytes || bytes.length < HEADER_BYTES || ![2, 3].includes(bytes.readUInt32BE(4))) return undefined;
  const index = { bytes, writtenNs };
  const entries: IndexEntry[] = [];
  let offset = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    if (offset + FLAGS_OFFSET + 4 > bytes.length) return undefined;
    const flags: number = bytes.readUInt16BE(offset + FLAGS_OFFSET);
    const moreFlags = flags & EXTENDED ? bytes.readUInt16BE(offset + FLAGS_OFFSET + 2) : 0;
    const start: number = offset + FLAGS_OFFSET + (flags & EXTENDED ? 4 : 2);
    const end = start + (flags & NAME_LENGTH);
    if (end === start || bytes[end] !== 0) return undefined;
    entries.push({
      path: bytes.toString("utf8", start, end),
      kind: kindOfMode(bytes.readUInt32BE(offset + MODE_OFFSET)),
      isUnwatched: (flags & ASSUME_UNCHANGED) !== 0 || (moreFlags & SKIP_WORKTREE) !== 0,
      record: flags & (ASSUME_UNCHANGED | EXTENDED | STAGE) ? undefined : { index, offset },
    });
    offset += (end - offset + 8) & ~7;
  }
  return hasOnlyOptionalExtensions(bytes, offset) ? entries : undefined;
}

/** An extension that changes what the entries mean has a name in lower case. */
function hasOnlyOptionalExtensions(bytes: Buffer, start: number): boolean {
  let offset = start;
  while (offset + 8 + HASH_BYTES <= bytes.length && /[A-Z]/.test(bytes.toString("latin1", offset, offset + 1))) {
    offset += 8 + bytes.readUInt32BE(offset + 4);
  }
  return offset + HASH_BYTES === bytes.length;
}

/**
 * Whether a working file surely holds what was staged, by git's own test made stricter: the same inode and size, and
 * the same times to the nanosecond. A file as new as the index may have changed again within one tick of the clock,
 * and git marks such an entry with a size of 0 when it next writes the index.
 */
export function isAsStaged({ record }: IndexEntry, path: string): boolean {
  const stats = record && lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!record || !stats?.isFile() || stats.size === 0n) return false;
  const field = (at: number): bigint => BigInt(record.index.bytes.readUInt32BE(record.offset + at));
  const isSettled = (at: number, timeNs: bigint): boolean =>
    field(at) * 1_000_000_000n + field(at + 4) === timeNs && timeNs < record.index.writtenNs;
  return (
    field(SIZE_OFFSET) === stats.size &&
    field(INODE_OFFSET) === BigInt.asUintN(32, stats.ino) &&
    isSettled(CTIME_OFFSET, stats.ctimeNs) &&
    isSettled(MTIME_OFFSET, stats.mtimeNs)
  );
}
