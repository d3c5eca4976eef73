import { readFileSync, statSync } from "node:fs";

export interface IndexEntry {
  readonly path: string;
  /** The entry is another repository, which git runs in as well. */
  readonly isSubmodule: boolean;
}

const HEADER_BYTES = 12;
const MODE_OFFSET = 24;
/** Ten 32-bit fields and a SHA-1 come first. */
const FLAGS_OFFSET = 60;
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;
const SUBMODULE_MODE = 0o160000;
const DIRECTORY_MODE = 0o040000;

/**
 * The entries of an index in its usual form, which spares the commonest commands a process. Undefined for the other
 * forms (compressed names, split, sparse, SHA-256), about which git has to be asked.
 */
export function readIndex(file: string): IndexEntry[] | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const bytes = readFileSync(file);
  if (bytes.length < HEADER_BYTES || ![2, 3].includes(bytes.readUInt32BE(4))) return undefined;
  const entries: IndexEntry[] = [];
  let offset = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    if (offset + FLAGS_OFFSET + 2 > bytes.length) return undefined;
    const mode = bytes.readUInt32BE(offset + MODE_OFFSET);
    const flags = bytes.readUInt16BE(offset + FLAGS_OFFSET);
    const start = offset + FLAGS_OFFSET + (flags & EXTENDED ? 4 : 2);
    const end = bytes.indexOf(0, start);
    if (end <= start || end - start !== (flags & NAME_LENGTH) || mode === DIRECTORY_MODE) return undefined;
    entries.push({ path: bytes.toString("utf8", start, end), isSubmodule: mode === SUBMODULE_MODE });
    offset += (end - offset + 8) & ~7;
  }
  return bytes.includes("link", offset) ? undefined : entries;
}
