import { perObject, remembered } from "../model/memory.js";
import type { Names } from "./spec.js";

type Entries = readonly (readonly string[])[];

/** Only specs supply the keys, so this stays small. */
const parsed = new Map<Names, Entries>();

const split = (names: Names): Entries =>
  names
    .split(",")
    .map((entry) => entry.match(/\S+/g))
    .filter((entry) => entry !== null);

/** The entries of a list of names, each as its spellings. */
export const entriesOf = (names: Names): Entries => remembered(parsed, names, split);

const flattened = perObject((entries: Entries): readonly string[] => entries.flat());

export const spellingsOf = (names: Names): readonly string[] => flattened(entriesOf(names));

/** The entry that has this spelling. */
export const entryFor = (names: Names, spelling: string): readonly string[] | undefined =>
  names.includes(spelling) ? entriesOf(names).find((entry) => entry.includes(spelling)) : undefined;
