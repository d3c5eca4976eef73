// What a Mac tells of a process, since it has no /proc.
import { existsSync } from "node:fs";

export interface Listed {
  readonly parent: number;
  readonly argv: string[];
}

function printed(program: string, ...args: string[]): string {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  return spawnSync(program, args, { env: { LANG: "en_US.UTF-8" }, encoding: "utf8" }).stdout ?? "";
}

const isOpen = (word: string): boolean => word.split(/[({]/).length > word.split(/[)}]/).length;

/**
 * `ps` joins the arguments with spaces. Words are put together again where they are an option's value in brackets,
 * such as a rule or JSON, and where they name a file that exists.
 */
export function splitArguments(line: string): string[] {
  const pieces = line.split(" ");
  const words: string[] = [];
  for (let start = 0; start < pieces.length; ) {
    const upTo = (end: number): string => pieces.slice(start, end).join(" ");
    const ends = Array.from({ length: pieces.length - start }, (_, index) => start + index + 1);
    const path = (end: number): string => upTo(end).replace(/^--[\w-]+=/, "");
    const end = path(start + 1).startsWith("/")
      ? ends.slice(0, 8).findLast((each) => existsSync(path(each)))
      : /^(?:--[\w-]+=)?(?:\{|(?:\w+,)*[A-Z]\w*\()/.test(upTo(start + 1))
        ? ends.find((each) => !isOpen(upTo(each)))
        : undefined;
    words.push(upTo(end ?? start + 1));
    start = end ?? start + 1;
  }
  return words;
}

export function listedByPs(pid: number): Listed | undefined {
  const line = printed("/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", String(pid));
  const [, parent, args] = /^\s*(\d+) (.*)\n$/s.exec(line) ?? [];
  // It prints a newline in an argument, as in JSON over several lines, in octal.
  return args === undefined
    ? undefined
    : { parent: Number(parent), argv: splitArguments(args.replaceAll("\\012", " ")) };
}

/** What a process has open as its standard input and output. */
export const streamsByLsof = (pid: number): string[] =>
  printed("/usr/sbin/lsof", "-a", "-p", String(pid), "-d", "0,1", "-Fn").match(/(?<=^n).*/gm) ?? [];
