// Reads Linux's /proc, where a process can go at any moment.
import { readFileSync } from "node:fs";
import { linkAt, namesIn } from "./files.js";

export type ProcessName = number | "self";

/** Empty where the process has gone, or the kernel has no such file. */
export function procText(pid: ProcessName, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

export const allProcesses = (): number[] => namesIn("/proc").map(Number).filter(Number.isInteger);

/** What each of a process's descriptors leads to: a path, or a text such as `socket:[INODE]`. */
export const filesHeldBy = (pid: number): string[] =>
  namesIn(`/proc/${pid}/fd`).flatMap((fd) => linkAt(`/proc/${pid}/fd/${fd}`) ?? []);

/** Where one of this process's open files really is, or was until it was deleted. */
export const openedAs = (fd: number): string | undefined => linkAt(`/proc/self/fd/${fd}`)?.replace(/ \(deleted\)$/, "");
