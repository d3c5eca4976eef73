// Pipes that a script opens as /proc/PID/fd/N. Node makes only sockets, which cannot be opened that way.
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { randomId } from "../../../platform/hash.js";
import { systemProgram } from "../../../platform/programs.js";

const BATCH = 120;
/** Linux's flag for a descriptor that only names a file. It holds none of the user's limited pipe buffers. */
const O_PATH = 0o10000000;

const reopen = (fd: number, flags: number): number => openSync(`/proc/self/fd/${fd}`, flags | constants.O_NONBLOCK);

/** It throws where the pipe has no reader. */
export const anotherWriter = (fd: number): number => reopen(fd, constants.O_WRONLY);

export const socketOn = (fd: number, use: "read" | "write"): Socket =>
  new Socket({ fd, readable: use === "read", writable: use === "write" }).on("error", () => undefined);

/** Each is used once, and has no name on the disk. */
export class Pipes {
  private readonly stock: number[] = [];

  constructor(private readonly directory: string) {}

  /** Writing to a new one fails until the script has opened it. */
  open(use: "read" | "write"): number {
    if (this.stock.length === 0) this.restock();
    const named = this.stock.pop() as number;
    const reader = reopen(named, constants.O_RDONLY);
    closeSync(named);
    if (use === "read") return reader;
    const writer = anotherWriter(reader);
    closeSync(reader);
    return writer;
  }

  private restock(): void {
    const prefix = randomId(4);
    const names = Array.from({ length: BATCH }, (_, index) => `${prefix}-${index}`);
    execFileSync(systemProgram("mkfifo", {}), ["-m", "600", ...names], { cwd: this.directory, env: {} });
    for (const path of names.map((name) => `${this.directory}/${name}`)) {
      this.stock.push(openSync(path, O_PATH));
      unlinkSync(path);
    }
  }
}
