// What a contained command tried and could not do. Contained code can forge any of it, so it is only ever a lead.
import { resolve } from "node:path";
import { wordsLikePaths } from "../mentions.js";
import type { Order } from "../order.js";

const KINDS = {
  r: "read",
  s: "stat",
  w: "write",
  d: "make-directory",
  /** Removing, renaming, or making a name that cannot be foreseen. */
  e: "change-entry",
  u: "socket",
  /** A connection that did not go through the proxy. Its subject is the host, where it had a name. */
  n: "network",
} as const;

export interface Attempt {
  readonly kind: (typeof KINDS)[keyof typeof KINDS];
  /** An absolute path, with links not followed. */
  readonly subject: string;
  /** Its name, and for git its arguments. Empty where it is not known. */
  readonly program: string;
  /** It failed for want of the file, or of its folder. */
  readonly isAbsent?: boolean;
  /** Seatbelt refuses a read and a write in the same words. */
  readonly mayBeWrite?: boolean;
}

const RECORD = /^([rswdeun])([^\t]*)\t(.*)$/is;

/** Reads the log that preload.c writes. */
export function attemptsInLog(log: string): Attempt[] {
  return [...new Set(log.split("\0"))].flatMap((record) => {
    const [, letter, program = "", subject = ""] = RECORD.exec(record) ?? [];
    const key = letter?.toLowerCase() as keyof typeof KINDS | undefined;
    return key ? { kind: KINDS[key], program, subject, isAbsent: key !== letter } : [];
  });
}

const SIGNS: readonly (readonly [Attempt["kind"], RegExp])[] = [
  ["socket", /\bdial unix\b|\bconnect E[A-Z]+ \/|unix:\/\//],
  ["make-directory", /\bmkdir\b.*read-only file system/i],
  ["write", /read-only file system|EROFS|resource busy|EBUSY/i],
  ["read", /permission denied|EACCES|EPERM|not permitted|no such file|ENOENT|does not exist/i],
];
const UNRESOLVED =
  /\bdial tcp\b.*(?:lookup [\w.-]+ on |network is unreachable)|getaddrinfo EAI_AGAIN \w|connect ENETUNREACH \d/;

/** Reads error messages, for programs that do not load the library, such as static ones. */
export function attemptsInOutput(output: string, { cwd, site }: Order): Attempt[] {
  return output.split("\n").flatMap((line): Attempt[] => {
    if (UNRESOLVED.test(line)) return [{ kind: "network", subject: "", program: "" }];
    const [kind] = SIGNS.find(([, sign]) => sign.test(line)) ?? [];
    if (!kind) return [];
    // A message starts with the name of the program that prints it.
    const words = wordsLikePaths(line.replace(/^\S+: (?=.*[/.])/, "").replaceAll("unix://", ""), site);
    const mayBeWrite = site.platform === "darwin" && /EPERM|not permitted/i.test(line);
    return words.map((word) => ({ kind, subject: resolve(cwd, word), program: "", mayBeWrite }));
  });
}
