// Tests and scaffolders make keys and env files, and go on to use them. The kernel does not say who made a file.
import { basename } from "node:path";
import { isEnvFileName } from "../../../policy/secrets.js";
import type { Family } from "../family.js";
import { type WriteCounter, writeCounterFor } from "../written.js";

/** A new file may be the sandbox's own if that wrote something during this many samples. */
const SAMPLES = 3;
/** A background job that has lived this long has made the files that it starts with. */
const SETTLED_MS = 2000;

/** Tells whether a sandbox may have made a new secret, by whether it has been writing. */
export class Authorship {
  private readonly counter: WriteCounter;
  private samples: number[] = [0];
  private leftAtMs = Infinity;

  constructor(
    private readonly family: Family,
    root: string,
  ) {
    this.counter = writeCounterFor(root);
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
    return this.counter(this.family.members());
  }
}
