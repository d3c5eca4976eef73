import type { Names } from "./spec.js";

/** The entries of a list of names, each as its spellings. */
export const entriesOf = (names: Names): string[][] =>
  names
    .split(",")
    .map((entry) => entry.trim())
    .filter((entry) => entry !== "")
    .map((entry) => entry.split(/\s+/));

export const spellingsOf = (names: Names): string[] => entriesOf(names).flat();

/** The entry that has this spelling. */
export const entryFor = (names: Names, spelling: string): string[] | undefined =>
  names.includes(spelling) ? entriesOf(names).find((entry) => entry.includes(spelling)) : undefined;

/** Whether text matches a pattern in which `*` stands for anything. Linear, since agents write the text. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [head = "", ...pieces] = pattern.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;
  let position = head.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - position >= tail.length && text.endsWith(tail);
}
