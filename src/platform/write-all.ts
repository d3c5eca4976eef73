import { writeSync } from "node:fs";
import { systemCode } from "../model/errors.js";

/** Writes all of it, waiting for a slow reader. False where the reader has gone. */
export function writeAll(fd: number, bytes: Buffer): boolean {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") return false;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
  return true;
}
