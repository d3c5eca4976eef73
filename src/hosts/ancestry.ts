import { readFileSync, readlinkSync } from "node:fs";

const MAX_DEPTH = 8;

export interface Ancestor {
  readonly pid: number;
  readonly argv: readonly string[];
}

/** A process's command line. Undefined where there is no `/proc`, as on macOS, or the process has gone. */
export function argvOf(pid: number): string[] | undefined {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  } catch {
    return undefined;
  }
}

/** The nearest process above `pid` whose command line fits. */
export function findAncestor(
  pid: number | undefined,
  fits: (argv: readonly string[]) => boolean,
): Ancestor | undefined {
  let current = pid;
  for (let depth = 0; current && depth < MAX_DEPTH; depth++) {
    const argv = argvOf(current);
    if (!argv) return undefined;
    if (depth > 0 && fits(argv)) return { pid: current, argv };
    current = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${current}/status`, "latin1"))?.[1]);
  }
  return undefined;
}

/** Whether both standard input and standard output of a process are terminals. */
export function isOnTerminal(pid: number): boolean {
  try {
    return [0, 1].every((fd) => /^\/dev\/(?:pts\/|tty)/.test(readlinkSync(`/proc/${pid}/fd/${fd}`)));
  } catch {
    return false;
  }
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
