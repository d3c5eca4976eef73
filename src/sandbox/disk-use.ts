// Tells whether a command is filling a disk, from the disk's free space and from how much the command writes.

/** Some disks show a write in their free space only seconds later. */
const LAG_MS = 5000;
/** The part of the reserve that a command must itself have used up, at or just above the reserve, to be blamed. */
const BLAMED_PART = 1 / 8;

export interface Reading {
  readonly atMs: number;
  readonly freeBytes: number;
  /** By the command, so far. It falls when a process ends that none of the others waits for. */
  readonly writtenBytes: number;
}

/** One command's use of one disk. */
export class DiskUse {
  /** What is to stay free. On a disk that was already short of space, the command may use half of what was left. */
  readonly reserveBytes: number;
  /** What it has written lately that no fall in free space has yet matched. */
  private unmatchedBytes = 0;
  /** Its own part of the fall near the reserve, less what has been freed since. */
  private blamedBytes = 0;

  constructor(
    private last: Reading,
    minFreeBytes: number,
  ) {
    this.reserveBytes = Math.min(minFreeBytes, last.freeBytes / 2);
  }

  /** Whether a fall at this level counts towards blame. */
  isNearReserve(freeBytes: number): boolean {
    return freeBytes < this.nearBytes;
  }

  /** Takes in a reading, and says whether the command is using up the reserve. */
  isFillingAt(now: Reading): boolean {
    const { last, nearBytes, reserveBytes } = this;
    this.last = now;
    const written = Math.max(0, now.writtenBytes - last.writtenBytes);
    const lately = this.unmatchedBytes * Math.exp((last.atMs - now.atMs) / LAG_MS) + written;
    const own = Math.min(lately, Math.max(0, last.freeBytes - now.freeBytes));
    this.unmatchedBytes = lately - own;
    const nearFall = Math.min(last.freeBytes, nearBytes) - Math.min(now.freeBytes, nearBytes);
    this.blamedBytes = Math.max(0, this.blamedBytes + Math.min(own, nearFall));
    return own > 0 && now.freeBytes < reserveBytes && this.blamedBytes >= reserveBytes * BLAMED_PART;
  }

  private get nearBytes(): number {
    return this.reserveBytes * (1 + BLAMED_PART);
  }
}
