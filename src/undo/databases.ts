// A SQLite database is several files that are right only together.
import { closeSync, openSync, readSync } from "node:fs";
import { onDisk } from "./store/entries.js";

const HEADER = Buffer.from("SQLite format 3\0");
export const JOURNALS = ["-wal", "-journal"] as const;

/** The database's own file, for the path of its journal. */
export const mainFileOf = (path: string): string => path.replace(/-(?:wal|journal)$/, "");

export const withJournals = (path: string): string[] => [path, ...JOURNALS.map((ending) => path + ending)];

/** Pages are a multiple of 512 bytes, which spares nearly every other file the look. */
export const mayBeDatabase = (size: number): boolean => size > 0 && size % 512 === 0;

export function isDatabase(path: string): boolean {
  const start = Buffer.alloc(HEADER.length);
  try {
    const fd = openSync(onDisk(path), "r");
    readSync(fd, start);
    closeSync(fd);
  } catch {
    return false;
  }
  return start.equals(HEADER);
}
