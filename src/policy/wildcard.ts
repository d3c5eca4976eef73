/** The literal pieces of a pattern, between its stars. One piece means no star. */
export type Wildcard = readonly string[];

/** Matches in linear time, whatever the pattern. */
export function matchesWildcard(pieces: Wildcard, text: string): boolean {
  const [first = "", ...rest] = pieces;
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** Splits a pattern into words as a shell would. A quoted or escaped star is an ordinary character. */
export function splitWords(pattern: string): Wildcard[] | undefined {
  const words: Wildcard[] = [];
  const rest = pattern.replace(/(?:[^\s'"\\]|\\.|'[^']*'|"[^"]*")+/gs, (word) => {
    const pieces = [""];
    for (const [token] of word.matchAll(/\\.|'[^']*'|"[^"]*"|\*|[^\\'"*]+/gs)) {
      if (token === "*") pieces.push("");
      else
        pieces[pieces.length - 1] +=
          token[0] === "\\" ? token.slice(1) : /^['"]/.test(token) ? token.slice(1, -1) : token;
    }
    words.push(pieces);
    return "";
  });
  return rest.trim() === "" ? words : undefined;
}

/** A pattern word that matches exactly this text. */
export const escapeWord = (text: string): string => (text === "" ? "''" : text.replace(/[\s'"\\*]/g, "\\$&"));

/** Matches a tool's or a server's name, in which `*` stands for any text. */
export const matchesName = (pattern: string, name: string): boolean =>
  matchesWildcard(
    pattern.split(/(?<!\\)\*/).map((piece) => piece.replace(/\\(.)/gs, "$1")),
    name,
  );
