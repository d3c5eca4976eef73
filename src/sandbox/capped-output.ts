const DEFAULT_BYTES = 1024 * 1024;

/** Keeps the start and the end of a stream, where the command and the error are. */
export class CappedOutput {
  private readonly half: number;
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private tailBytes = 0;
  private totalBytes = 0;

  constructor(maxBytes: number = DEFAULT_BYTES) {
    this.half = Math.ceil(maxBytes / 2);
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.half - this.totalBytes);
    this.totalBytes += chunk.length;
    if (room > 0) this.head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.tail.push(chunk.subarray(room));
    this.tailBytes += chunk.length - room;
    while (this.tailBytes - (this.tail[0]?.length ?? 0) >= this.half) this.tailBytes -= this.tail.shift()?.length ?? 0;
  }

  toString(): string {
    const missing = this.totalBytes - 2 * this.half;
    if (missing <= 0) return Buffer.concat([...this.head, ...this.tail]).toString();
    const end = Buffer.concat(this.tail).subarray(-this.half);
    return `${Buffer.concat(this.head)}\n[${missing} bytes left out]\n${end}`;
  }

  /** The output, with `lines` starting on a line of their own. */
  followedBy(lines: string): string {
    const text = this.toString();
    return lines === "" || text === "" || text.endsWith("\n") ? text + lines : `${text}\n${lines}`;
  }
}
