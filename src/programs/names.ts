import type { Names } from "./spec.js";

type Entries = readonly (readonly string[])[];

/** Only specs supply the keys, so this stays small. */
const parsed = new Map<Names, Entries>();

/** The entries of a list of names, each as its spellings. */
export function entriesOf(names: Names): Entries {
  const cached = parsed.get(names);
  if (cached) return cached;
  const entries = names
    .split(",")
    .map((entry) => entry.match(/\S+/g))
    .filter((entry) => entry !== null);
  parsed.set(names, entries);
  return entries;
}

export const spellingsOf = (names: Names): string[] => entriesOf(names).flat();

/** The entry that has this spelling. */
export const entryFor = (names: Names, spelling: string): readonly string[] | undefined =>
  names.includes(spelling) ? entriesOf(names).find((entry) => entry.includes(spelling)) : undefined;
