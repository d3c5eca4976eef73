// What a snapshot is made of. Names and paths are bytes, held one to a character, so that every name survives.
import type { PathLike, Stats } from "node:fs";
import type { Unsaved } from "../../analysis/files/unsavable.js";

export interface FileEntry {
  readonly kind: "file";
  readonly mode: number;
  readonly size: number;
  /** Git's name for the content. Empty until the content is saved. */
  readonly id: string;
  readonly inode: number;
  /** See `stampFrom`. Zero where it cannot be trusted. */
  readonly stamp: number;
  /** `committed` content is not copied, since git's objects hold it. An `object` is one of git's own files for those. */
  readonly held?: "committed" | "object";
}

/** Something that a snapshot has only the name of. */
export interface LeftOut {
  readonly kind: "left-out";
  readonly why: Unsaved["why"] | "secret" | "generated";
  /** For a file. */
  readonly stamp?: number;
}

export type Entry =
  | FileEntry
  | LeftOut
  | { readonly kind: "link"; readonly target: string }
  /** `id` names its listing. */
  | { readonly kind: "directory"; readonly mode: number; readonly id: string };

export type Listing = ReadonlyMap<string, Entry>;

/** What a snapshot takes in: all of `trees`, and `names` without what is below them, even where they are build output. */
export interface Extent {
  readonly trees: readonly string[];
  readonly names?: readonly string[];
}

/** File times come from a clock that moves in steps of up to this. A write in the same step leaves them as they were. */
export const TICK_MS = 12;

/** Changes whenever a file's content or mode does. */
export const stampFrom = ({ ctimeMs, mtimeMs }: Stats): number => ctimeMs + mtimeMs;

export const modeFrom = ({ mode }: Stats): number => mode & 0o7777;

/** Equal for two entries between which there is nothing to undo, apart from what a directory holds. */
export function stateOf(entry: Entry | undefined): string {
  switch (entry?.kind) {
    case undefined:
      return "absent";
    case "file":
      return `file ${entry.mode} ${entry.id}`;
    case "directory":
      return `directory ${entry.mode}`;
    case "link":
      return `link ${entry.target}`;
    case "left-out":
      return entry.why === "generated" ? "generated" : `left out ${entry.stamp}`;
  }
}

/** A path of bytes as `node:fs` takes it. */
export const onDisk = (path: string): PathLike =>
  /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path || "/";

/** For one of git's files whose name comes from its content, that name: `objects/ab/cdef...`. */
export const objectNameOf = (path: string): string | undefined =>
  /\/(objects\/(?:[\da-f]{2}\/(?:[\da-f]{2}\/)?[\da-f]{38,64}|pack\/pack-[\da-f]+\.(?:pack|idx)))$/.exec(path)?.[1];
