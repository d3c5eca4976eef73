import { hostname } from "node:os";
import { systemCode } from "../model/errors.js";
import { linkAt } from "./files.js";

let place: string | undefined;

/** Where a process id names the same process as it does here. */
const here = (): string => (place ??= `${hostname()} ${linkAt("/proc/self/ns/pid") ?? ""}`);

/** Names this process for others that share a store with it. */
export const ownProcess = (): string => `${process.pid} ${here()}`;

/** False where it cannot be told, as for a process on another machine or in another container. */
export function hasExited(name: string): boolean {
  const pid = Number.parseInt(name, 10);
  return name === `${pid} ${here()}` && !isRunning(pid);
}

/** A negative id stands for a process group. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}
