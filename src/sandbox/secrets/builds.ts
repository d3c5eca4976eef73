// Finds stand-ins that a command has put into what it built, where they would be shipped in place of real values.
import { constants, readFileSync } from "node:fs";
import { isDependencyDirectory } from "../../analysis/files/generated.js";
import { entriesIn, entryAt, READ_NOW, withDescriptor } from "../../platform/files.js";
import type { Secret } from "./secret.js";

const OUTPUT = /^(?:_?(?:build|site)|dist|out|output|public|www|bin|lib|\.(?:next|nuxt|output|svelte-kit|vercel))$/;
const MAX_ENTRIES = 5000;
const MAX_BYTES = 64 * 1024 * 1024;
/** The file system's clock runs a little behind. */
const TICK_MS = 20;
/** A shorter stand-in is a number, which turns up by chance. */
const MIN_LENGTH = 8;

/**
 * For each secret that was found, one file that holds its stand-in. It looks at the files that changed since `sinceMs`
 * in `directories` and in their output folders.
 */
export function builtWith(
  secrets: readonly Secret[],
  directories: readonly string[],
  sinceMs: number,
): Map<Secret, string> {
  const found = new Map<Secret, string>();
  const queue = [...directories];
  let [entries, bytes] = [0, 0];
  for (const directory of queue) {
    for (const entry of entriesIn(directory) ?? []) {
      if (++entries > MAX_ENTRIES) return found;
      const path = `${directory}/${entry.name}`;
      const isEntered = directories.includes(directory)
        ? OUTPUT.test(entry.name)
        : entry.name !== "cache" && !isDependencyDirectory(entry.name);
      if (entry.isDirectory() && isEntered) queue.push(path);
      const stats = entry.isFile() && !entry.name.endsWith(".log") ? entryAt(path) : undefined;
      if (!stats || stats.ctimeMs < sinceMs - TICK_MS || bytes + stats.size > MAX_BYTES) continue;
      bytes += stats.size;
      const content = contentOf(path);
      const isThere = ({ swaps }: Secret): boolean =>
        swaps.some(({ standIn }) => standIn.length >= MIN_LENGTH && content.includes(standIn));
      for (const secret of secrets) if (!found.has(secret) && isThere(secret)) found.set(secret, path);
    }
  }
  return found;
}

/** Contained code may have put a pipe or a link there by now. */
function contentOf(path: string): Buffer {
  try {
    return withDescriptor(path, READ_NOW | constants.O_NOFOLLOW, (fd) => readFileSync(fd));
  } catch {
    return Buffer.alloc(0);
  }
}
