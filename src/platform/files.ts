import {
  closeSync,
  constants,
  copyFileSync,
  type Dirent,
  lstatSync,
  type OpenMode,
  openSync,
  type PathLike,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { decode, fromBytes, systemPath } from "./bytes.js";
import { sha256 } from "./hash.js";
import { isWithin } from "./paths.js";

const MAX_TEXT_BYTES = 1024 * 1024;

/** What is at the path itself, or undefined where nothing can be seen there. */
export function entryAt(path: PathLike): Stats | undefined {
  try {
    return lstatSync(systemPath(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** What the path leads to, through any links. */
export function targetAt(path: PathLike): Stats | undefined {
  try {
    return statSync(systemPath(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isDirectory = (path: string): boolean => targetAt(path)?.isDirectory() === true;

export function linkAt(path: string): string | undefined {
  try {
    // Most paths are no links, and a throw costs more than the look.
    return entryAt(path)?.isSymbolicLink() ? decode(readlinkSync(systemPath(path), "buffer")) : undefined;
  } catch {
    return undefined;
  }
}

/** It throws where the path leads nowhere. */
export function realPathOf(path: string): string {
  const real = realpathSync.native(systemPath(path));
  return real.includes("\uFFFD") ? decode(realpathSync.native(systemPath(path), "buffer")) : real;
}

/** Undefined where the directory cannot be listed. */
export function entriesIn(directory: string): Dirent[] | undefined {
  try {
    const path = systemPath(directory);
    const entries = readdirSync(path, { withFileTypes: true });
    if (!entries.some(({ name }) => name.includes("\uFFFD"))) return entries;
    return readdirSync(path, { withFileTypes: true, encoding: "latin1" }).map((entry) =>
      Object.assign(entry, { name: fromBytes(entry.name) }),
    );
  } catch {
    return undefined;
  }
}

export const namesIn = (directory: string): string[] => entriesIn(directory)?.map(({ name }) => name) ?? [];

/** Opening a named pipe in any other way waits for a writer. */
export const READ_NOW = constants.O_RDONLY | constants.O_NONBLOCK;

/** Opens a file for the length of `use`. One that it creates is owner-only. */
export function withDescriptor<Result>(path: PathLike, flags: OpenMode, use: (fd: number) => Result): Result {
  const fd = openSync(systemPath(path), flags, 0o600);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** The content of a small regular file. Contained code may have left a pipe or a huge file in its place. */
function contentAt(path: string): Buffer | undefined {
  try {
    const stats = targetAt(path);
    return stats?.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(systemPath(path)) : undefined;
  } catch {
    return undefined;
  }
}

export const textAt = (path: string): string | undefined => contentAt(path)?.toString();

/** For a file that names other files, whose names need not be UTF-8. */
export function exactTextAt(path: string): string | undefined {
  const content = contentAt(path);
  return content && decode(content);
}

/**
 * Writes one of Sallyport's own files, owner-only, so that readers see the old contents or the new. It waits for no
 * disk and keeps no link or mode: a file of the user's is written with write-file-atomic.
 */
export function replaceFile(path: string, contents: string | Uint8Array): void {
  const draft = `${path}.${process.pid}.draft`;
  writeFileSync(draft, contents, { mode: 0o600 });
  renameSync(draft, path);
}

/** A short, stable file name for a path. */
export const nameFor = (path: string): string => sha256(systemPath(path)).slice(0, 24);

/** The directories above a path, nearest first, without `/`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1))
    ancestors.push(path.slice(0, end));
  return ancestors;
}

/** For git's index, whose own time tells git which entries are too fresh to trust. */
export function copyKeepingTime(source: string, target: string): void {
  const { atimeMs, mtimeMs } = statSync(systemPath(source));
  copyFileSync(systemPath(source), systemPath(target));
  utimesSync(systemPath(target), atimeMs / 1000, Math.floor(mtimeMs) / 1000);
}

/** The most specific of `directories` that holds the path. */
export const innermost = (directories: readonly string[], path: string): string | undefined =>
  directories
    .filter((directory) => isWithin(path, directory))
    .sort()
    .at(-1);

/** Tells a file from another that later has its name, or even its inode. */
export function identityAt(path: string): string | undefined {
  const stats = entryAt(path);
  return stats && `${stats.dev} ${stats.ino} ${stats.birthtimeMs} ${stats.mode >> 12}`;
}

/** Changes whenever a regular file is rewritten or replaced. */
export function stampOf(path: string): string | undefined {
  const stats = entryAt(path);
  return stats?.isFile() ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : undefined;
}
