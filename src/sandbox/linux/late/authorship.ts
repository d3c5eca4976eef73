// Tests and scaffolders make keys and env files, and go on to use them. The kernel does not say who made a file.
import { statfsSync } from "node:fs";
import { basename } from "node:path";
import { systemPath } from "../../../platform/bytes.js";
import { procText } from "../../../platform/proc.js";
import { isEnvFileName } from "../../../policy/secrets.js";
import type { Family } from "../family.js";

/** A new file may be the sandbox's own if that wrote something during this many samples. */
const SAMPLES = 3;
/** A background job that has lived this long has made the files that it starts with. */
const SETTLED_MS = 2000;
/** ext4, XFS, Btrfs, overlayfs and F2FS count the bytes that a process sends to the disk. */
const COUNTING = new Set([0xef53, 0x58465342, 0x9123683e, 0x794c7630, 0xf2f52010]);

/** Tells whether a sandbox may have made a new secret, by whether it has been writing. */
export class Authorship {
  private readonly counter: RegExp;
  private samples: number[] = [0];
  private leftAtMs = Infinity;

  constructor(
    private readonly family: Family,
    root: string,
  ) {
    this.counter = COUNTING.has(statfsSync(systemPath(root)).type) ? /^write_bytes: (\d+)/m : /^wchar: (\d+)/m;
  }

  /** The command has ended, and left something running. */
  noteLeftRunning(): void {
    this.leftAtMs = Date.now();
  }

  sample(): void {
    this.samples = [...this.samples, this.bytesWritten()].slice(-SAMPLES);
  }

  mayHaveMade(path: string): boolean {
    if (isEnvFileName(basename(path)) && Date.now() - this.leftAtMs > SETTLED_MS) return false;
    const now = this.bytesWritten();
    return this.samples.some((sample) => sample !== now);
  }

  private bytesWritten(): number {
    const counts = this.family.members().map((pid) => Number(this.counter.exec(procText(pid, "io"))?.[1] ?? 0));
    return counts.reduce((sum, count) => sum + count, 0);
  }
}
