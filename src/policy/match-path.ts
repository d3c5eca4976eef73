import picomatch from "picomatch";
import { BoundedMap, perObject, remembered } from "../model/memory.js";
import type { Scope } from "../model/policy.js";
import { rawByte, spellRawBytes } from "../model/raw-bytes.js";
import type { Site } from "../model/site.js";
import { canonical } from "../platform/bytes.js";
import { isWithin } from "../platform/paths.js";
import { fold } from "./places.js";
import { isProtected } from "./protected.js";
import { isSecret, mayHoldToken } from "./secrets.js";

/** A file rule's pattern, cut before the first segment that holds a wildcard. */
export interface PathPattern {
  readonly anchor: "root" | "home" | "absolute";
  /** Literal segments, with escapes removed. */
  readonly base: string;
  /** The rest; empty for a plain path. */
  readonly glob: string;
}

const WILDCARD = /(?<!\\)(?:\\\\)*[*?[{]/;

const matchers = new BoundedMap<string, (path: string) => boolean>(4096);

/** `\xe9` stands for a byte of a name that is not UTF-8. */
const withRawBytes = (text: string): string =>
  canonical(
    text.replace(/\\(?:x([89a-f][\da-f])|.)/gs, (found, hex?: string) =>
      hex ? rawByte(Number.parseInt(hex, 16)) : found,
    ),
  );

export function splitPattern(written: string): PathPattern {
  const text = written.includes("\\x") ? withRawBytes(written) : written;
  const anchor = text.startsWith("/") ? "absolute" : /^~(?:\/|$)/.test(text) ? "home" : "root";
  const segments = (anchor === "home" ? text.slice(1) : text).split("/").filter((each) => each !== "" && each !== ".");
  const first = segments.findIndex((segment) => WILDCARD.test(segment));
  const cut = first === -1 ? segments.length : first;
  return {
    anchor,
    base: segments.slice(0, cut).join("/").replace(/\\(.)/gs, "$1"),
    glob: segments.slice(cut).join("/"),
  };
}

const patternOf = perObject((scope: Scope): PathPattern => splitPattern(scope.pattern));

/** A pattern that matches exactly this path. */
export const escapeGlob = (path: string): string => spellRawBytes(path.replace(/[\\*?[\]{}]|^~/g, "\\$&"));

function joinBase(directory: string, base: string): string {
  if (!base.includes("..")) return base === "" ? directory : `${directory === "/" ? "" : directory}/${base}`;
  const segments = directory.split("/").filter(Boolean);
  for (const segment of base.split("/")) {
    if (segment === "..") segments.pop();
    else segments.push(segment);
  }
  return `/${segments.join("/")}`;
}

/** The absolute directories, or files, where the rule's literal start points. */
export function basesOf(site: Site, scope: Scope): string[] {
  const { anchor, base, glob } = patternOf(scope);
  if (anchor !== "root") return [joinBase(anchor === "home" ? site.home : "/", base)];
  const anchors = base === "" && glob.startsWith("**/") ? [site.root, ...site.workspaces] : site.checkouts;
  return anchors.map((directory) => joinBase(directory, base));
}

function compileGlob(glob: string): (path: string) => boolean {
  // Parentheses, bars and pluses are ordinary in file names.
  const plain = glob.replace(/\\.|[()|+]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
  return picomatch(plain, { dot: true, flags: "s", nonegate: true, noextglob: true, windows: false });
}

const matchesGlob = (glob: string, relative: string): boolean =>
  glob === "**" || (relative !== "" && remembered(matchers, glob, compileGlob)(relative));

/** Whether `test` holds for the path relative to one of the rule's bases. */
function below(site: Site, scope: Scope, path: string, test: (glob: string, relative: string) => boolean): boolean {
  const { base, glob } = patternOf(scope);
  const folded = fold(site, path);
  // Most rules fail here, before any path is built.
  if (!base.includes("..") && !folded.includes(fold(site, base))) return false;
  return basesOf(site, scope).some((each) => {
    const start = fold(site, each);
    if (!isWithin(folded, start)) return false;
    return glob === "" || test(fold(site, glob), folded.slice(start === "/" ? 1 : start.length + 1));
  });
}

/** For deny and ask: the rule names the path, or a directory above it. */
export const meetsPath = (site: Site, scope: Scope, path: string): boolean =>
  below(site, scope, path, (glob, relative) => matchesGlob(glob, relative) || matchesGlob(`${glob}/**`, relative));

/** For allow: the rule names the path and, for a tree, everything that could lie below it. */
export const coversPath = (site: Site, scope: Scope, path: string, tree: boolean): boolean =>
  below(site, scope, path, (glob, relative) => (!tree || glob.endsWith("**")) && matchesGlob(glob, relative));

/** Whether the rule's literal start lies inside the tree. */
export const startsInTree = (site: Site, scope: Scope, tree: string): boolean =>
  basesOf(site, scope).some((base) => isWithin(fold(site, base), fold(site, tree)));

/** Whether the rule could match something in a tree whose contents are not known. */
export const mayMatchInTree = (site: Site, scope: Scope, tree: string): boolean =>
  startsInTree(site, scope, tree) ||
  below(site, scope, tree, (glob, relative) => {
    const [head = "", ...rest] = glob.split("/");
    return (
      head.includes("**") || head.includes("{") || (rest.length > 0 && matchesGlob(head, relative.replace(/\/.*/s, "")))
    );
  });

/** Whether the pattern names one file or some devices. Leave to write in a folder opens no socket in it. */
export const namesOpening = (site: Site, scope: Scope): boolean =>
  patternOf(scope).glob === "" || basesOf(site, scope).some((base) => /^\/dev(?!\/shm)(?:\/|$)/.test(base));

/** Whether the pattern is about a secret or protected file in so many words, and does not merely sweep one up. */
export function namesGuardedFile(site: Site, scope: Scope): boolean {
  const { glob } = patternOf(scope);
  return basesOf(site, scope).some((base) =>
    ["", "x"].some((filler) => {
      const sample = glob === "" ? base : `${base}/${glob.replace(/\*+|\?/g, filler)}`;
      return isSecret(site, sample) || mayHoldToken(sample) || isProtected(site, sample);
    }),
  );
}
