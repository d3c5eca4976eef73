// Rules out, in fixed memory, most of the entries that a search would otherwise have to read.

const WORDS_EACH = 16;

/** Sets one of 512 bits for each run of three characters. */
function sign(bits: Int32Array, offset: number, text: string): void {
  for (let index = 2; index < text.length; index++) {
    const run = (text.charCodeAt(index - 2) << 16) ^ (text.charCodeAt(index - 1) << 8) ^ text.charCodeAt(index);
    const bit = Math.imul(run, 0x9e3779b1) >>> 23;
    bits[offset + (bit >>> 5)] = (bits[offset + (bit >>> 5)] ?? 0) | (1 << (bit & 31));
  }
}

/** The bits that a text has if it holds all these words. */
export function maskOf(words: readonly string[]): Int32Array {
  const mask = new Int32Array(WORDS_EACH);
  for (const word of words) sign(mask, 0, word);
  return mask;
}

/** A Bloom filter for each of so many texts. */
export class Signatures {
  private readonly bits: Int32Array;

  constructor(count: number) {
    this.bits = new Int32Array(count * WORDS_EACH);
  }

  add(index: number, text: string): void {
    sign(this.bits, index * WORDS_EACH, text);
  }

  /** False only where the text lacks one of the mask's words. */
  mayHold(index: number, mask: Int32Array): boolean {
    for (let word = 0; word < WORDS_EACH; word++) {
      if ((mask[word] ?? 0) & ~(this.bits[index * WORDS_EACH + word] ?? 0)) return false;
    }
    return true;
  }
}
