// A SQLite database is several files that are right only together.
import { readSync } from "node:fs";
import { READ_NOW, withDescriptor } from "../platform/files.js";
import { onDisk } from "./store/entries.js";

const HEADER = Buffer.from("SQLite format 3\0");
const JOURNALS = ["-wal", "-journal"] as const;

/** The database's own file, for the path of its journal. */
export const mainFileOf = (path: string): string => path.replace(/-(?:wal|journal)$/, "");

export const withJournals = (path: string): string[] => [path, ...JOURNALS.map((ending) => path + ending)];

/** Pages are a multiple of 512 bytes, which spares nearly every other file the look. */
export const mayBeDatabase = (size: number): boolean => size > 0 && size % 512 === 0;

export function isDatabase(path: string): boolean {
  const start = Buffer.alloc(HEADER.length);
  try {
    withDescriptor(onDisk(path), READ_NOW, (fd) => readSync(fd, start, { position: 0 }));
  } catch {
    return false;
  }
  return start.equals(HEADER);
}

/** SQLite makes this file again, and it is right only for the journal that it was made with. */
export const isSharedMemory = (path: string): boolean => path.endsWith("-shm") && isDatabase(path.slice(0, -4));
