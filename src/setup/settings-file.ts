// Changing a host's settings file, and changing it back.

import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { resolveExisting } from "../analysis/site.js";
import type { Addition } from "../hosts/install/installer.js";
import { cutSpans, type Span } from "../hosts/install/json-text.js";
import { readText } from "../hosts/settings.js";
import { messageOf, SallyportError } from "../model/errors.js";
import { sha256 } from "../platform/hash.js";
import { isWithin } from "../platform/paths.js";

const MAX_LINKS = 32;

/** What was done to a file. It holds none of the file's text, which may have keys in it. */
interface Receipt {
  /** Of the text as it was left. */
  readonly hash: string;
  readonly added: readonly Span[];
  /** The file, or the outermost directory, that was made for it. */
  readonly made?: string;
}

export type Change = "created" | "added" | "updated" | "removed" | "unchanged";

/** Where a link leads, even if nothing is there yet, so that a file kept among dotfiles stays a link. */
function targetOf(file: string, hops = 0): string {
  const path = join(resolveExisting(dirname(file)), file.slice(dirname(file).length));
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  if (hops >= MAX_LINKS) throw new Error("it is a loop of symbolic links");
  return targetOf(resolve(dirname(path), readlinkSync(path)), hops + 1);
}

/** The text exactly as it is, byte order mark included. Undefined where there is no file. */
export function readExactly(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  if (!statSync(file).isFile()) throw new Error("it is not a file");
  const bytes = readFileSync(file);
  const text = bytes.toString();
  if (bytes.includes(0) || !Buffer.from(text).equals(bytes)) throw new Error("it is not saved as UTF-8");
  return text;
}

/** A rename would go through a read-only file, and root through any, but the person has said not to. */
function checkWritable(file: string): void {
  if (!existsSync(file)) return;
  if ((statSync(file).mode & 0o222) === 0) throw new Error("it is read-only");
  accessSync(file, constants.W_OK);
}

function removeWithEmptyParents(file: string, outermost: string): void {
  rmSync(file);
  try {
    for (let directory = dirname(file); isWithin(directory, outermost); directory = dirname(directory))
      rmdirSync(directory);
  } catch {
    // The host has since put files of its own there.
  }
}

interface Opened {
  readonly target: string;
  readonly text: string | undefined;
  /** The text without what we added: to the byte, where nothing else has changed since. */
  readonly without: string;
  readonly made: string | undefined;
  readonly receiptFile: string;
}

function open(file: string, stateDir: string, addition: Addition): Opened {
  const target = targetOf(file);
  const text = readExactly(target);
  const receiptFile = join(stateDir, "installs", `${sha256(target).slice(0, 32)}.json`);
  if (text === undefined) return { target, text, without: "", made: undefined, receiptFile };
  addition.check(text);
  const receipt: Receipt | undefined = existsSync(receiptFile)
    ? JSON.parse(readFileSync(receiptFile, "utf8"))
    : undefined;
  const without = receipt?.hash === sha256(text) ? cutSpans(text, receipt.added) : addition.remove(text);
  return { target, text, without, made: receipt?.made, receiptFile };
}

async function explaining(file: string, work: () => Promise<Change>): Promise<Change> {
  try {
    return await work();
  } catch (error) {
    const message = `${file} is left as it was: ${messageOf(error)}. Mend that, and run this again.`;
    throw new SallyportError("settings-invalid", message, { cause: error });
  }
}

/** Keeps two runs from both starting with the same old text. */
async function locked(stateDir: string, work: () => Promise<Change>): Promise<Change> {
  const receipts = join(stateDir, "installs");
  mkdirSync(receipts, { recursive: true, mode: 0o700 });
  const release = await lock(receipts, { retries: { retries: 150, minTimeout: 20, maxTimeout: 200 } });
  return work().finally(release);
}

export function addTo(file: string, stateDir: string, addition: Addition): Promise<Change> {
  return explaining(file, () =>
    locked(stateDir, async () => {
      const { target, text, without, made, receiptFile } = open(file, stateDir, addition);
      if (text !== undefined && addition.isPresent(text)) return "unchanged";
      const edited = addition.add(without);
      addition.check(edited.text);
      checkWritable(target);
      const outermost = text === undefined ? (mkdirSync(dirname(target), { recursive: true }) ?? target) : made;
      await writeFileAtomic(target, edited.text);
      const receipt: Receipt = { hash: sha256(edited.text), added: edited.added, made: outermost };
      await writeFileAtomic(receiptFile, JSON.stringify(receipt), { mode: 0o600 });
      return text === undefined ? "created" : without === text ? "added" : "updated";
    }),
  );
}

export function removeFrom(file: string, stateDir: string, addition: Addition): Promise<Change> {
  return explaining(file, async () => {
    // A file that never held anything of ours may be as broken as it likes.
    if (!/sallyport/i.test(readText(file) ?? "")) return "unchanged";
    const seen = open(file, stateDir, addition);
    if (seen.text === undefined || seen.without === seen.text) return "unchanged";
    return locked(stateDir, async () => {
      const { target, without, made, receiptFile } = open(file, stateDir, addition);
      checkWritable(target);
      if (made !== undefined && addition.isBare(without)) removeWithEmptyParents(target, made);
      else await writeFileAtomic(target, without);
      rmSync(receiptFile, { force: true });
      return "removed";
    });
  });
}
