import { constants, readFileSync, writeSync } from "node:fs";
import { systemCode } from "../model/errors.js";
import { withDescriptor } from "../platform/files.js";

/** The last link of the chain. */
export interface Checkpoint {
  readonly seq: number;
  readonly hash: string;
}

export const START: Checkpoint = { seq: 0, hash: "0".repeat(64) };

/** A chain with its tail cut off is still a valid chain, so the last link is also kept outside the database. */
export function readCheckpoint(file: string | undefined): Checkpoint | undefined {
  if (file === undefined) return undefined;
  try {
    const [, seq, hash] = /^(\d{16}) ([\da-f]{64})\n$/.exec(readFileSync(file, "latin1")) ?? [];
    return hash === undefined ? undefined : { seq: Number(seq), hash };
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** One write of a fixed length, in place, so that a kill cannot leave half of it. */
export function writeCheckpoint(file: string, { seq, hash }: Checkpoint): void {
  const line = `${String(seq).padStart(16, "0")} ${hash}\n`;
  withDescriptor(file, constants.O_WRONLY | constants.O_CREAT, (fd) => writeSync(fd, line, 0));
}
