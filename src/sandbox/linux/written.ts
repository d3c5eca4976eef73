// How much processes have written. The kernel does not say to which file.
import { statfsSync } from "node:fs";
import { systemPath } from "../../platform/bytes.js";
import { procText } from "../../platform/proc.js";

/** ext4, XFS, Btrfs, overlayfs and F2FS count the bytes that a process sends to the disk. */
const COUNTING = new Set([0xef53, 0x58465342, 0x9123683e, 0x794c7630, 0xf2f52010]);

/** The bytes that these processes, and the children that they have waited for, have written. */
export type WriteCounter = (pids: readonly number[]) => number;

/** The closest count for the disk that a path is on. For other kinds of disk it takes in pipes and sockets. */
export function writeCounterFor(path: string): WriteCounter {
  const field = COUNTING.has(statfsSync(systemPath(path)).type) ? /^write_bytes: (\d+)/m : /^wchar: (\d+)/m;
  return (pids) => pids.reduce((sum, pid) => sum + Number(field.exec(procText(pid, "io"))?.[1] ?? 0), 0);
}
