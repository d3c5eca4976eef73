import { known, type Word } from "../model/word.js";

/** The value of a word, where it is known. */
export const textOf = (word: Word | undefined): string | undefined => (word?.kind === "known" ? word.text : undefined);

/** As much of the start of a word's value as is known. */
export function startOf(word: Word): string {
  if (word.kind === "paths") return "";
  return word.kind === "known" ? word.text : word.prefix;
}

/** What follows the first characters of a word's known start. */
export function dropStart(word: Word, length: number): Word {
  if (word.kind === "known") return known(word.text.slice(length));
  return word.kind === "unknown" ? { ...word, prefix: word.prefix.slice(length) } : word;
}

export const unknownWord = (text: string): Word => ({ kind: "unknown", text, prefix: "", splits: false });

/** The word may become several, of which any could be an option. */
export const splits = (word: Word): boolean => word.kind === "unknown" && word.splits && !word.token;

export const mayBeOption = (word: Word): boolean =>
  word.kind === "unknown" && (splits(word) || word.prefix.startsWith("-") || (word.prefix === "" && !word.token));

/** The words as one, with spaces between them. */
export function joinWords(words: readonly Word[]): Word {
  const text = words.map((word) => word.text).join(" ");
  return words.every((word) => word.kind === "known") ? known(text) : unknownWord(text);
}
