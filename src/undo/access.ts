import { chmodSync, type Stats } from "node:fs";
import { entryAt } from "../platform/files.js";
import { modeFrom, onDisk } from "./store/entries.js";

/** A command can take away the owner's own permissions. This lends them back for the length of one job. */
export class BorrowedAccess {
  private readonly modes = new Map<string, number>();

  /** Makes sure of the owner's `bits`, where the file is ours and they are what is missing. */
  borrow(path: string, bits: number, stats: Stats | undefined = entryAt(onDisk(path))): void {
    if (!stats || (stats.mode & bits) === bits || stats.isSymbolicLink()) return;
    if (stats.uid !== process.getuid?.() || stats.uid === 0) return;
    try {
      chmodSync(onDisk(path), modeFrom(stats) | bits);
      if (!this.modes.has(path)) this.modes.set(path, modeFrom(stats));
    } catch {
      // The job then fails on this path, and says so.
    }
  }

  /** The mode to leave a path with. */
  leave(path: string, mode: number): void {
    this.modes.set(path, mode);
  }

  /** Deepest first, since a closed directory hides what it holds. */
  giveBack(): void {
    for (const [path, mode] of [...this.modes].sort(([a], [b]) => b.length - a.length)) {
      try {
        if (entryAt(onDisk(path))?.isSymbolicLink() === false) chmodSync(onDisk(path), mode);
      } catch {
        // It has gone, or was never ours.
      }
    }
    this.modes.clear();
  }
}
