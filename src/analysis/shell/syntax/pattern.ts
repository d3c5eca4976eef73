/** A shell pattern: `*`, or a test of one character. Matching takes no more than pattern times text steps. */
export type Pattern = readonly ("*" | { readonly literal: string } | RegExp)[];

const CLASSES: Readonly<Record<string, string>> = {
  alnum: "\\p{L}\\p{N}",
  alpha: "\\p{L}",
  blank: " \\t",
  digit: "0-9",
  lower: "\\p{Ll}",
  punct: "\\p{P}\\p{S}",
  space: "\\s",
  upper: "\\p{Lu}",
  word: "\\w",
  xdigit: "0-9a-fA-F",
};

const ANY = /^.$/su;
const ELEMENT = /\\.|\[[!^]?\]?(?:\[([:.=])[^\]]{1,16}\1\]|\\.|[^\]\\]){0,256}?\]|./gsu;
const MEMBER = /\[([:.=])([^\]]+)\1\]|\\?(.)(?:-\\?(.))?/gsu;

/** Makes every character of `text` stand for itself in a pattern. */
export const escapePattern = (text: string): string => text.replace(/[\\*?[\]!^-]/g, "\\$&");

export const unescapePattern = (text: string): string => text.replace(/\\(.)/gs, "$1");

export function compilePattern(source: string): Pattern {
  return (source.match(ELEMENT) ?? []).map((element) => {
    if (element === "*") return "*";
    if (element === "?") return ANY;
    return element.length > 1 && element.startsWith("[") ? bracket(element) : { literal: unescapePattern(element) };
  });
}

export const hasWildcards = (pattern: Pattern): boolean => pattern.some((it) => it === "*" || it instanceof RegExp);

function bracket(source: string): RegExp | { readonly literal: string } {
  const negated = /^\[[!^]/.test(source);
  const body = source.slice(negated ? 2 : 1, -1);
  if (body === "") return { literal: source };
  const code = (char: string): string => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  let members = "";
  for (const [, mark, name = "", from = "", to = from] of body.matchAll(MEMBER)) {
    if (mark && !(mark === ":" && Object.hasOwn(CLASSES, name))) return ANY;
    if (mark) members += CLASSES[name];
    else if ((from.codePointAt(0) ?? 0) <= (to.codePointAt(0) ?? 0)) members += `${code(from)}-${code(to)}`;
  }
  return new RegExp(`^[${negated ? "^" : ""}${members}]$`, "u");
}

export function matches(pattern: Pattern, text: string, ignoreCase = false): boolean {
  const chars = [...text];
  const fits = (element: Exclude<Pattern[number], "*">, char: string): boolean =>
    element instanceof RegExp ? element.test(char) : element.literal === char;
  let next = 0;
  let star = -1;
  let resume = 0;
  for (let at = 0; at < chars.length; ) {
    const element = pattern[next];
    const char = chars[at] ?? "";
    const spellings = ignoreCase ? [char.toLowerCase(), char.toUpperCase()] : [char];
    if (element === "*") [star, resume] = [next++, at];
    else if (element && spellings.some((spelling) => fits(element, spelling))) [next, at] = [next + 1, at + 1];
    else if (star >= 0) [next, at] = [star + 1, ++resume];
    else return false;
  }
  return pattern.slice(next).every((element) => element === "*");
}
