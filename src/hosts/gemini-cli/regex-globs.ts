/** A regular expression as patterns in which `*` is any text and `\*` a star. */
export interface Globs {
  readonly globs: readonly string[];
  /** They match no more than the expression does. They never match less. */
  readonly isExact: boolean;
}

const ATOM = /\\x00|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?[a-zA-Z]*:|\?P?<\w+>|\?<?[=!]|\?[a-z]+(?=\)))?|./sy;
const QUANTIFIER = /(?:[*+?]|\{\d*,?\d*\})\??/y;
const MAX_GLOBS = 64;

/** Spells out an expression's choices. What has no counterpart, such as a class or a repeat, becomes a star. */
export function globsOfRegex(source: string): Globs {
  let at = 0;
  let isExact = true;
  const take = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    const found = pattern.exec(source)?.[0] ?? "";
    at += found.length;
    return found;
  };
  const loosely = (...globs: string[]): string[] => {
    isExact = false;
    return globs;
  };

  function atom(text: string): string[] {
    if (text[0] === "(") {
      const inside = choice();
      at++;
      if (/^\(\?(?:<?[=!]|[a-z]+$)/.test(text)) return loosely("");
      return inside;
    }
    if (text === "\\s") return [" "];
    if (text === "\\x00") return [""];
    if (text === "\\b" || text === "^" || text === "$") return loosely("");
    if (/^\[\w{1,4}\]$/.test(text)) return [...text.slice(1, -1)];
    if (text === "." || text[0] === "[" || /^\\\w$/.test(text)) return loosely("*");
    return [text === "\\*" ? text : text.slice(-1)];
  }

  function repeated(): string[] {
    const text = take(ATOM);
    const quantifier = text[0] === "(" ? "" : take(QUANTIFIER);
    if (text === "." && quantifier[0] === "*") return ["*"];
    const globs = atom(text);
    const [repeat] = quantifier || take(QUANTIFIER);
    if (repeat === undefined) return globs;
    if (repeat === "?") return ["", ...globs];
    if (globs.join() === " " && repeat !== "{") return repeat === "+" ? globs : ["", " "];
    return repeat === "+" ? loosely(...globs.map((glob) => `${glob}*`)) : loosely("*");
  }

  function choice(): string[] {
    const all: string[] = [];
    let globs = [""];
    while (at < source.length && source[at] !== ")") {
      if (source[at] === "|") {
        at++;
        all.push(...globs);
        globs = [""];
        continue;
      }
      const next = repeated();
      const tails = globs.length * next.length > MAX_GLOBS ? loosely("*") : next;
      globs = globs.flatMap((head) => tails.map((tail) => head + tail));
    }
    return [...all, ...globs];
  }

  const globs = choice().map((glob) => glob.replace(/(?<!\\)\*+/g, "*"));
  return { globs: [...new Set(globs)], isExact: isExact && at === source.length };
}
