import type { TreeFilter, Word } from "../../model/word.js";
import { entryFor } from "../names.js";
import { splits, textOf } from "../words.js";
import { directoryAnywhere, includesOf, isPlainGlob } from "./globs.js";

const BARE = `-true -false -empty -readable -writable -executable -nouser -nogroup -prune -quit -depth -d -xdev -mount
  -noleaf -daystart -follow -warn -nowarn -ignore_readdir_race -print -print0 -ls -delete`;
const WITH_VALUE = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype
  -size -perm -user -group -uid -gid -links -inum -samefile -fstype -flags -newer -anewer -cnewer -mtime -atime -ctime
  -Btime -mmin -amin -cmin -Bmin -used -maxdepth -mindepth -printf -fprint -fprint0 -fls`;
const ACTION = /^-(?:print|fprint|f?ls$|delete$|exec|ok)/;
const MAX_NESTING = 32;
const MAX_WORDS = 1000;

export interface FindAction {
  readonly name: string;
  readonly values: readonly Word[];
  /** Holds for every path that reaches the action. */
  readonly filter: TreeFilter;
  /** The test or action before it, whatever operator parts them. */
  readonly after?: string;
}

export interface FindExpression {
  /** With `-print` where the expression has no action. */
  readonly actions: readonly FindAction[];
  readonly maxDepth?: number;
  /** The first word that could not be read. */
  readonly unread?: string;
}

/** What is true of a path that passes either filter. */
export function eitherFilter(a: TreeFilter, b: TreeFilter): TreeFilter {
  return {
    include: a.include && b.include && [...a.include, ...b.include],
    ignoreCase: a.ignoreCase || b.ignoreCase,
    type: a.type === b.type ? a.type : undefined,
    exclude: a.exclude?.filter((glob) => b.exclude?.includes(glob)),
    excludeDirs: a.excludeDirs?.filter((glob) => b.excludeDirs?.includes(glob)),
  };
}

function narrow(filter: TreeFilter, test: string, value: string | undefined): TreeFilter {
  if (test === "-type" && (value === "f" || value === "d"))
    return { ...filter, type: value === "f" ? "file" : "directory" };
  const include = /^-i?name$/.test(test) && !filter.include ? includesOf([value]) : undefined;
  if (!include) return filter;
  // Ignoring case would widen the exclusions too.
  return test === "-iname" ? { type: filter.type, include, ignoreCase: true } : { ...filter, include };
}

function narrowByOpposite(filter: TreeFilter, test: string, value = ""): TreeFilter {
  if (filter.ignoreCase) return filter;
  if (test === "-name" && isPlainGlob(value)) return { ...filter, exclude: [...(filter.exclude ?? []), value] };
  const directory = test === "-path" ? directoryAnywhere(value) : undefined;
  return directory ? { ...filter, excludeDirs: [...(filter.excludeDirs ?? []), directory] } : filter;
}

/** Reads find's expression, keeping for each action what the tests before it promise. */
export function parseFindExpression(words: readonly Word[]): FindExpression {
  const actions: FindAction[] = [];
  let next = 0;
  let unread: string | undefined;
  let maxDepth: number | undefined;
  let previous: string | undefined;
  const peek = (): string | undefined => (unread === undefined && next < MAX_WORDS ? words[next]?.text : undefined);

  function alternatives(before: TreeFilter, depth: number): TreeFilter {
    let filter = sequence(before, depth);
    while (/^(?:-o|-or|,)$/.test(peek() ?? "")) {
      next++;
      filter = eitherFilter(filter, sequence(before, depth));
    }
    return filter;
  }

  function sequence(before: TreeFilter, depth: number): TreeFilter {
    let filter = before;
    for (let word = peek(); word !== undefined && !/^(?:-o|-or|,|\))$/.test(word); word = peek()) {
      if (word === "-a" || word === "-and") next++;
      else filter = term(filter, depth);
    }
    return filter;
  }

  function term(before: TreeFilter, depth: number): TreeFilter {
    let negated = false;
    for (; peek() === "!" || peek() === "-not"; next++) negated = !negated;
    const word = words[next++];
    const name = textOf(word) ?? "";
    if (name === "(" && depth < MAX_NESTING) {
      const inside = alternatives(before, depth + 1);
      next++;
      return negated ? before : inside;
    }
    const values = takeValues(name);
    if (!values || values.some(splits)) unread ??= word?.text ?? "!";
    if (name === "-maxdepth") maxDepth = /^\d+$/.test(values?.[0]?.text ?? "") ? Number(values?.[0]?.text) : undefined;
    if (values && ACTION.test(name)) actions.push({ name, values, filter: before, after: previous });
    previous = name;
    return (negated ? narrowByOpposite : narrow)(before, name, textOf(values?.[0]));
  }

  function takeValues(name: string): Word[] | undefined {
    const start = next;
    if (/^-(?:exec|ok)(?:dir)?$/.test(name)) {
      while (next < words.length && !endsCommand(words, next)) next++;
      return words.slice(start, next++);
    }
    if (name === "-fprintf") next += 2;
    else if (entryFor(WITH_VALUE, name) || /^-newer[aBcm][aBcmt]$/.test(name)) next++;
    else if (!entryFor(BARE, name)) return undefined;
    return words.slice(start, next);
  }

  const filter = alternatives({}, 0);
  unread ??= words[next]?.text;
  return { actions: actions.length > 0 ? actions : [{ name: "-print", values: [], filter }], maxDepth, unread };
}

const endsCommand = (words: readonly Word[], index: number): boolean =>
  textOf(words[index]) === ";" || (textOf(words[index]) === "+" && textOf(words[index - 1]) === "{}");
