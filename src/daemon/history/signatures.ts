// Rules out most of the entries that a search would otherwise have to read.

const BITS_EACH_RUN = 4;
const SPACE = 32;
const SCRATCH = new Int32Array(16_384);

/** A hash of each run of three characters within a word. */
export function runsIn(text: string, runs = new Int32Array(text.length)): Int32Array {
  let count = 0;
  for (let index = 0, run = 0, length = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    run = ((run << 10) | (code & 1023)) & (2 ** 30 - 1);
    length = code <= SPACE ? 0 : length + 1;
    if (length >= 3) runs[count++] = Math.imul(run, 0x9e3779b1) >>> 12;
  }
  return runs.subarray(0, count);
}

/** A Bloom filter for each of so many texts, as large as its text needs. */
export class Signatures {
  private bytes = new Uint8Array(0);
  private used = 0;
  private readonly starts: Uint32Array;
  private readonly sizes: Uint32Array;

  constructor(count: number) {
    this.starts = new Uint32Array(count);
    this.sizes = new Uint32Array(count);
  }

  add(index: number, text: string): void {
    const runs = runsIn(text, text.length <= SCRATCH.length ? SCRATCH : undefined);
    const [start, size] = [this.used, 1 + ((runs.length * BITS_EACH_RUN) >>> 3)];
    this.starts[index] = start;
    this.sizes[index] = size;
    this.used += size;
    if (this.used > this.bytes.length) {
      const grown = new Uint8Array(Math.ceil(1.2 * this.used));
      grown.set(this.bytes);
      this.bytes = grown;
    }
    for (const run of runs) {
      const at = start + ((run >>> 3) % size);
      this.bytes[at] = (this.bytes[at] ?? 0) | (1 << (run & 7));
    }
  }

  /** False only where the text lacks one of these runs. */
  mayHold(index: number, runs: Int32Array): boolean {
    const [start, size] = [this.starts[index] ?? 0, this.sizes[index] ?? 1];
    return runs.every((run) => (this.bytes[start + ((run >>> 3) % size)] ?? 0) & (1 << (run & 7)));
  }
}
