import { readFileSync } from "node:fs";
import { BoundedMap, remembered } from "../model/memory.js";
import { linkAt } from "../platform/files.js";
import { type Listed, listedByPs, streamsByLsof } from "./bsd-processes.js";

const MAX_DEPTH = 8;
const KEPT_MS = 30_000;

export interface Ancestor {
  readonly pid: number;
  readonly argv: readonly string[];
}

function listedInProc(pid: number): Listed | undefined {
  try {
    const argv = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
    return { argv, parent: Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1]) };
  } catch {
    return undefined;
  }
}

/** Starting `ps` takes longer than judging a call, so its answer about a process is kept for a short time. */
const fromPs = new BoundedMap<string, Listed | undefined>(64);

const listed = (pid: number): Listed | undefined =>
  process.platform === "darwin"
    ? remembered(fromPs, `${pid} ${Math.floor(Date.now() / KEPT_MS)}`, () => listedByPs(pid))
    : listedInProc(pid);

/** A process's command line. Undefined where it cannot be had. */
export const argvOf = (pid: number): string[] | undefined => listed(pid)?.argv;

/** The nearest process above `pid` whose command line fits. */
export function findAncestor(
  pid: number | undefined,
  fits: (argv: readonly string[]) => boolean,
): Ancestor | undefined {
  let current = pid;
  for (let depth = 0; current && depth < MAX_DEPTH; depth++) {
    const found = listed(current);
    if (!found) return undefined;
    if (depth > 0 && fits(found.argv)) return { pid: current, argv: found.argv };
    current = found.parent;
  }
  return undefined;
}

/** Whether both standard input and standard output of a process are terminals. */
export function isOnTerminal(pid: number): boolean {
  const streams =
    process.platform === "darwin" ? streamsByLsof(pid) : [0, 1].map((fd) => linkAt(`/proc/${pid}/fd/${fd}`));
  return streams.length === 2 && streams.every((path) => /^\/dev\/(?:pts\/|tty)/.test(path ?? ""));
}

/** The values given to any of `names`, as `--name=value` or as the words up to the next option. */
export function optionValues(argv: readonly string[], ...names: readonly string[]): string[] {
  return argv.flatMap((word, index) => {
    if (names.some((name) => word.startsWith(`${name}=`))) return [word.slice(word.indexOf("=") + 1)];
    if (!names.includes(word)) return [];
    const end = argv.findIndex((next, at) => at > index && next.startsWith("-"));
    return argv.slice(index + 1, end === -1 ? undefined : end);
  });
}

/** The command line of the host above the hook, which is known by one of its first words. Empty where it is not found. */
export const hostArgv = (pid: number | undefined, program: RegExp): readonly string[] =>
  findAncestor(pid, (argv) => argv.slice(0, 4).some((word) => program.test(word)))?.argv ?? [];
