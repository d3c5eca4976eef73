import { resolve } from "node:path";
import { holdsRawBytes } from "../../../model/raw-bytes.js";
import { toBytes } from "../../../platform/bytes.js";
import { compilePattern, hasWildcards, matches, type Pattern, unescapePattern } from "./pattern.js";
import type { Scope } from "./scope.js";
import { anyWords, literal, type Value } from "./value.js";

const MAX_MATCHES = 2000;
const MAX_DIRECTORIES = 2000;

interface Walk {
  readonly scope: Scope;
  directoriesLeft: number;
}

/** The words that a pattern gives against the disk, or else `text`. `source` has its quoted characters escaped. */
export function expandGlob(source: string, text: string, scope: Scope): readonly Value[] {
  // A pattern that is malformed, or matches nothing, is an error to zsh.
  if (text !== "[") scope.mayFail();
  const names = source.split("/");
  const first = names.findIndex((name) => hasWildcards(compilePattern(name)));
  if (first < 0 || (scope.hasOption("noglob") && !scope.hasOption("unknown-globs"))) return [literal(text)];
  if (
    (scope.cwd === undefined && !text.startsWith("/")) ||
    scope.hasOption("unknown-globs") ||
    (scope.zsh && source.includes("***/"))
  )
    return [anyWords(text)];

  const start = names
    .slice(0, first)
    .map((name) => `${unescapePattern(name)}/`)
    .join("");
  const rest = names.slice(first);
  const found = walk(start, rest, { scope, directoriesLeft: MAX_DIRECTORIES });
  if (!found) return [summary(text, start, rest, scope)];

  const words = found.length > 0 ? found.toSorted() : scope.hasOption("nullglob") ? [] : [text];
  const whole = rest.every(takesEverything) ? absolute(start, scope) : undefined;
  scope.noteMatches(
    words.map((word) => absolute(word, scope)),
    whole,
  );
  const { isInDoubt } = scope.directories;
  return words.map((word) => [
    { kind: "text", text: word, mayVanish: words.length > 1 && isInDoubt(absolute(word, scope)) },
  ]);
}

/** Not normalised: `link/..` is for the disk to resolve. */
const absolute = (path: string, { cwd }: Scope): string => (path.startsWith("/") ? path : `${cwd}/${path}`);

const takesEverything = (name: string): boolean =>
  name !== ".." && compilePattern(name.replace(/^\./, "")).every((it) => it === "*" || it instanceof RegExp);

/** Too many to list: all that is known is where they lie. */
function summary(text: string, start: string, rest: readonly string[], scope: Scope): Value {
  if (start === "" || `${start}${rest.join("/")}`.split("/").includes("..")) return anyWords(text);
  const roots = [resolve(absolute(start, scope))];
  const base = start.startsWith("/") ? undefined : scope.cwd;
  return [{ kind: "paths", text, roots, filter: { followsLinks: true }, base, several: true }];
}

function walk(start: string, names: readonly string[], state: Walk): readonly string[] | undefined {
  let paths: readonly string[] = [start];
  for (const [index, name] of names.entries()) {
    const isLast = index === names.length - 1;
    const recurses = /^\*\*+$/.test(name) && (state.scope.zsh || state.scope.hasOption("globstar"));
    const parents = recurses ? paths.flatMap((path) => descend(path, state)) : paths;
    const children = parents.flatMap((path) => childrenOf(path, name, state));
    paths = isLast ? children : children.filter((path) => isDirectory(path, state)).map((path) => `${path}/`);
    // To bash, a last step through a link to a directory counts too.
    if (recurses && !isLast) paths = state.scope.goesAsZsh() ? parents : [...new Set([...parents, ...paths])];
    if (state.directoriesLeft < 0 || paths.length > MAX_MATCHES) return undefined;
  }
  return paths.filter((path) => path !== "");
}

const isDirectory = (path: string, { scope }: Walk): boolean => scope.directories.isDirectory(absolute(path, scope));

/** A directory and all below it, without entering links. */
function descend(path: string, state: Walk): readonly string[] {
  const below = childrenOf(path, "*", state).filter(
    (child) => isDirectory(child, state) && !state.scope.directories.isLink(absolute(child, state.scope)),
  );
  return [path, ...below.flatMap((child) => descend(`${child}/`, state))];
}

function childrenOf(path: string, name: string, state: Walk): readonly string[] {
  const { scope } = state;
  if (name === "" || name === "." || name === "..") return [path + name];
  if (--state.directoriesLeft < 0) return [];
  const pattern = compilePattern(name);
  const entries = scope.directories.entries(absolute(path, scope));
  scope.spend(entries.length / 256);
  // A plain name is looked up, not matched, so on a disk that ignores case any spelling finds it.
  const ignoreCase = scope.hasOption("nocaseglob") || (scope.zsh && !hasWildcards(pattern));
  const showsHidden = scope.hasOption("dotglob") || startsWithDot(pattern);
  // Where either is not UTF-8, bash compares bytes.
  const isRaw = holdsRawBytes(name);
  const fits = (entry: string): boolean =>
    matches(pattern, entry, ignoreCase) ||
    ((isRaw || holdsRawBytes(entry)) && matches(compilePattern(toBytes(name)), toBytes(entry), ignoreCase));
  // Before bash 5.2, `.*` and `.?` also match the parent.
  return [...(startsWithDot(pattern) ? [".", ".."] : []), ...entries]
    .filter((entry) => (showsHidden || !entry.startsWith(".")) && fits(entry))
    .map((entry) => path + entry);
}

const startsWithDot = ([first]: Pattern): boolean =>
  typeof first === "object" && "literal" in first && first.literal === ".";
