// Puts changed files in the store.
import { closeSync, constants, fstatSync, openSync, type PathLike, readlinkSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { READ_NOW, withDescriptor } from "../../platform/files.js";
import {
  CHUNK_BYTES,
  type Contents,
  EMPTY_ID,
  hashFor,
  idOf,
  LINKED_FROM_BYTES,
  piecesOf,
  Shrunk,
} from "../store/contents.js";
import { type FileEntry, objectNameOf, onDisk } from "../store/entries.js";

/** The helper serves other commands too. */
const TURN_MS = 20;
let turnEndsAt = 0;

export async function takeTurns(): Promise<void> {
  if (performance.now() < turnEndsAt) return;
  await nextTurn();
  turnEndsAt = performance.now() + TURN_MS;
}

/**
 * Contained code may be running, and could swap the file or a directory above it for a link to a private file. So the
 * file is opened once, and `use` gets that descriptor and a path that leads to it.
 */
async function withOpen<Result>(
  path: string,
  use: (fd: number, size: number, sure: PathLike) => Promise<Result> | Result,
): Promise<Result> {
  const fd = openSync(onDisk(path), READ_NOW | constants.O_NOFOLLOW);
  try {
    const stats = fstatSync(fd);
    const sure = process.platform === "linux" ? `/proc/self/fd/${fd}` : undefined;
    if (!stats.isFile() || (sure && readlinkSync(sure, "latin1") !== path)) throw new Shrunk();
    return await use(fd, stats.size, sure ?? onDisk(path));
  } finally {
    closeSync(fd);
  }
}

function idOfOpen(fd: number, size: number): string {
  const hash = hashFor(size);
  for (const piece of piecesOf(fd, size)) hash.update(piece);
  return hash.digest("hex");
}

export const idOfFile = (path: string): Promise<string> => withOpen(path, idOfOpen);

function cloneWhole(contents: Contents, source: PathLike): Pick<FileEntry, "id" | "size"> | undefined {
  let saved: Pick<FileEntry, "id" | "size"> | undefined;
  contents.clone(source, (copy) =>
    withDescriptor(copy, "r", (fd) => {
      const { size } = fstatSync(fd);
      saved = { id: idOfOpen(fd, size), size };
      return saved.id;
    }),
  );
  return saved;
}

async function copyChunks(contents: Contents, fd: number, size: number): Promise<string> {
  const hash = hashFor(size);
  const chunks: string[] = [];
  for (const piece of piecesOf(fd, size)) {
    hash.update(piece);
    chunks.push(contents.put(piece));
    await takeTurns();
  }
  const id = hash.digest("hex");
  contents.putChunkList(id, chunks);
  return id;
}

export function copyFile(contents: Contents, path: string): Promise<Pick<FileEntry, "id" | "size">> {
  return withOpen(path, async (fd, size, sure) => {
    if (size > CHUNK_BYTES) return cloneWhole(contents, sure) ?? { id: await copyChunks(contents, fd, size), size };
    const [whole] = piecesOf(fd, size);
    return { id: whole ? contents.put(whole) : EMPTY_ID, size };
  });
}

/** An object's name says what it holds, so it need not be read. */
export async function keepObject(contents: Contents, path: string, entry: FileEntry): Promise<FileEntry> {
  const kept = { ...entry, id: idOf(Buffer.from(`${objectNameOf(path)} ${entry.size}`)) };
  if (contents.holds(kept) || (entry.size >= LINKED_FROM_BYTES && contents.link(onDisk(path), kept.id))) return kept;
  await withOpen(path, (_fd, _size, sure) => contents.putCopy(sure, kept));
  return kept;
}
