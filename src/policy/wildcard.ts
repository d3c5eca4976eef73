import { matchesWildcard, type Wildcard } from "../model/wildcard.js";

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
