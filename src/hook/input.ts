import { readSync } from "node:fs";
import { tooLarge } from "../hosts/payload.js";
import { LIMITS } from "../model/call.js";
import { systemCode } from "../model/errors.js";

interface PipeBinding {
  readonly Pipe: new (type: number) => { open(descriptor: number): number };
}

const CHUNK_BYTES = 64 * 1024;

/**
 * Reads standard input to its end, or returns undefined at the deadline. A blocking read cannot be interrupted, and
 * `process.stdin` takes a tenth of the hook's time to load. Opening its handle alone makes reads non-blocking.
 */
export function readPayload(isLate: () => boolean): string | undefined {
  const { Pipe } = (process as unknown as { binding(name: string): PipeBinding }).binding("pipe_wrap");
  new Pipe(0).open(0);
  const chunks: Buffer[] = [];
  for (let size = 0; size <= LIMITS.callBytes; ) {
    if (isLate()) return undefined;
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    try {
      const length = readSync(0, chunk);
      if (length === 0) return Buffer.concat(chunks).toString();
      chunks.push(length === CHUNK_BYTES ? chunk : Buffer.from(chunk.subarray(0, length)));
      size += length;
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  throw tooLarge();
}
