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
  if (name !== `${pid} ${here()}`) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === "ESRCH";
  }
}
