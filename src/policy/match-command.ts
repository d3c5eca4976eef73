import { type Command, type Mark, UNRESOLVED } from "../model/effect.js";
import { perObject } from "../model/memory.js";
import type { Scope } from "../model/policy.js";
import { matchesWildcard, type Wildcard } from "../model/wildcard.js";
import { nameOf } from "../platform/paths.js";
import { splitWords } from "./wildcard.js";

/** `maybe`: it turns on a word that is known only at run time. */
export type Overlap = "yes" | "maybe" | "no";

type Option = NonNullable<Command["meaning"]>["options"][number];

const wordsOf = perObject((scope: Scope): readonly Wildcard[] => splitWords(scope.pattern) ?? []);

const isStar = (word: Wildcard | undefined): boolean => word?.length === 2 && word[0] === "" && word[1] === "";
const isOption = (text: string | undefined): boolean => text !== undefined && /^-./.test(text) && text !== "--";

/** A lone star takes any run of `ordinary` words. A word at an index in `skippable` may be left out. */
function matchesInOrder(
  pattern: readonly Wildcard[],
  length: number,
  fits: (word: Wildcard, index: number) => boolean,
  skippable: (index: number) => boolean = () => false,
  ordinary: (index: number) => boolean = () => true,
): boolean {
  let reached = [0];
  const closed = (starts: readonly number[], passes: (index: number) => boolean): number[] => {
    const all = new Set(starts);
    for (const index of all) if (index < length && passes(index)) all.add(index + 1);
    return [...all];
  };
  for (const word of pattern) {
    reached = isStar(word)
      ? closed(reached, ordinary)
      : closed(reached, skippable).flatMap((index) => (index < length && fits(word, index) ? [index + 1] : []));
    if (reached.length === 0) return false;
  }
  return closed(reached, skippable).includes(length);
}

const STARTS_WITH_NAME = /^[\w.-]+(?: |$)/;

/** Tells, without parsing it, whether a pattern could be about a command's program, under either of its names. */
export const mayMeetProgram = perObject(({ words, meaning }: Command): ((pattern: string) => boolean) => {
  const written = nameOf(words[0] ?? "").toLowerCase();
  const main = nameOf(meaning?.operands[0] ?? written).toLowerCase();
  return (pattern) => {
    const folded = pattern.toLowerCase();
    return folded.startsWith(written) || folded.startsWith(main) || !STARTS_WITH_NAME.test(pattern);
  };
});

const spellsOut = (word: Wildcard, { text }: Mark): boolean =>
  word.length === 1 || word.some((piece) => piece.toLowerCase().includes(text.toLowerCase()));

/** For allow: word by word, as written. Only a star covers a word that is known at run time, and none covers a mark. */
export function coversCommand(scope: Scope, command: Command, marks: readonly Mark[] = []): boolean {
  // A rule may still allow sudo by saying so.
  const saysSudo = command.altered === "sudo" && scope.pattern.startsWith("sudo ");
  if (!saysSudo && (command.altered !== undefined || !mayMeetProgram(command)(scope.pattern))) return false;
  const { words, unknown } = command;
  return matchesInOrder(
    wordsOf(scope).slice(saysSudo ? 1 : 0),
    words.length,
    (word, index) =>
      !unknown?.includes(index) &&
      matchesWildcard(word, words[index] ?? "") &&
      marks.every((mark) => mark.word !== index || spellsOut(word, mark)),
    undefined,
    (index) => !marks.some((mark) => mark.word === index),
  );
}

/** The words that a `change` rule is matched against. */
export const wordsOfTarget = ({ target, words }: Command): readonly string[] =>
  target?.form === "destructive" ? [...target.name, ...(target.how ?? words)] : (target?.name ?? []);

const fitsWords = (pattern: readonly Wildcard[], words: readonly string[]): boolean =>
  matchesInOrder(pattern, words.length, (word, index) => matchesWildcard(word, words[index] ?? ""));

/** For allow, with a `change` rule. One with a wildcard never covers a destructive form. */
export function coversTarget(scope: Scope, command: Command): boolean {
  const { target, altered, unknown } = command;
  if (!target || target.form === "unresolved" || (altered !== undefined && altered !== "sudo")) return false;
  const pattern = wordsOf(scope);
  if (target.form === "destructive" && (unknown || pattern.some((word) => word.length > 1))) return false;
  return fitsWords(pattern, wordsOfTarget(command));
}

/** For deny and ask, with a `change` rule. It holds for the destructive forms too, and under sudo. */
export function meetsTarget(scope: Scope, command: Command): Overlap {
  const { target } = command;
  if (!target) return "no";
  const pattern = wordsOf(scope);
  if (target.form === "unresolved") return fitsWords(pattern.slice(0, 1), target.name) ? "maybe" : "no";
  const names = [target.name, target.name.filter((word) => word !== "as-root"), wordsOfTarget(command)];
  return names.some((name) => fitsWords(pattern, name)) ? "yes" : "no";
}

/** For a program with no spec: any dashed word is an option, and the word after it may be its value. */
function guessOptions(words: readonly string[]): Option[] {
  return words.flatMap((word, index): Option[] => {
    if (!isOption(word)) return [];
    const [name = word, ...attached] = word.split("=");
    const letters = /^-[a-z]{2,}$/i.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : [];
    return [{ names: [name, ...letters], value: attached.length > 0 ? attached.join("=") : words[index + 1] }];
  });
}

/** Looks up the rule's options wherever they stand, and returns its other words. */
function takeOptions(pattern: readonly Wildcard[], options: readonly Option[]): { rest: Wildcard[]; found: boolean } {
  const rest: Wildcard[] = [];
  const named = (name: Wildcard): Option[] =>
    options.filter(({ names }) => names.some((each) => matchesWildcard(name, each)));
  const hasValue = (given: readonly Option[], word: Wildcard): boolean =>
    given.some(({ value }) => value !== undefined && matchesWildcard(word, value));
  let found = true;
  for (let index = 0; index < pattern.length; index++) {
    const word = pattern[index] ?? [];
    const [head = "", ...tail] = word;
    if (!isOption(head)) {
      rest.push(word);
    } else if (head.includes("=")) {
      const cut = head.indexOf("=");
      found &&= hasValue(named([head.slice(0, cut)]), [head.slice(cut + 1), ...tail]);
    } else if (named(word).length > 0) {
      const next = pattern[index + 1];
      if (next && !isStar(next) && !isOption(next[0]) && hasValue(named(word), next)) index++;
    } else {
      found &&= /^-[a-z]{2,}$/i.test(head) && [...head.slice(1)].every((letter) => named([`-${letter}`]).length > 0);
    }
  }
  return { rest, found };
}

/** A program goes by its base name. A rule for all that is in a directory goes by that, wherever the path starts. */
function namesProgram(word: Wildcard, program: string): boolean {
  const name = word.map((piece) => nameOf(piece).toLowerCase());
  if (name.some(Boolean)) return matchesWildcard(name, nameOf(program).toLowerCase());
  const [directory = "", ...rest] = word.map((piece) => piece.toLowerCase());
  return matchesWildcard(["", directory.replace(/^(?:~|\.{0,2})\/|^(?=.)/, "/"), ...rest], `/${program.toLowerCase()}`);
}

/** For deny and ask: by meaning, so that neither the order nor the spelling of options matters. */
export function meetsCommand(scope: Scope, command: Command): Overlap {
  const { words, meaning } = command;
  if (!mayMeetProgram(command)(scope.pattern)) return "no";
  const pattern = wordsOf(scope);
  const fitsAmong =
    (texts: readonly string[]) =>
    (word: Wildcard, index: number): boolean =>
      matchesWildcard(word, texts[index] ?? "") || (index === 0 && namesProgram(word, texts[0] ?? ""));
  if (matchesInOrder(pattern, words.length, fitsAmong(words))) return "yes";

  const guessed = !meaning || meaning.guessed;
  const { rest, found } = takeOptions(pattern, [...(meaning?.options ?? []), ...(guessed ? guessOptions(words) : [])]);
  const mayBeValues = new Set(guessed ? words.filter((_, index) => isOption(words[index - 1])) : []);
  const unknown = new Set([UNRESOLVED, ...(command.unknown?.map((index) => words[index]) ?? [])]);
  const meets = (operands: readonly string[]): Overlap => {
    const fits = matchesInOrder(rest, operands.length, fitsAmong(operands), (index) =>
      mayBeValues.has(operands[index] ?? ""),
    );
    if (fits && found) return "yes";
    const firstUnknown = operands.findIndex((operand) => unknown.has(operand));
    // What the repository settles is a name, and never an option.
    if (firstUnknown === -1 || (operands[firstUnknown] === UNRESOLVED && !found)) return "no";
    const before = rest.slice(0, firstUnknown);
    const open = before.some(isStar) || before.every(fitsAmong(operands));
    return fits || open ? "maybe" : "no";
  };
  const overlaps = [meaning?.operands ?? words.filter((word) => !isOption(word)), ...(meaning?.spellings ?? [])].map(
    meets,
  );
  return overlaps.includes("yes") ? "yes" : overlaps.includes("maybe") ? "maybe" : "no";
}
