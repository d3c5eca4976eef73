import { known, type Word } from "../../model/word.js";
import type { Intent, Reading } from "../../programs/intent.js";
import { UNSEEN } from "./frame.js";
import { boundedOutput } from "./outputs.js";
import type { Step } from "./step.js";
import { anyWords, concat, fromWord, literal, pathsIn, single, textOf, type Value } from "./syntax/value.js";

const MAX_ITEMS = 64;

/** The command lines that a wrapper may start, with the words that `xargs` or `find -exec` add. */
export function fedArguments(
  { argv, feed }: Extract<Intent, { kind: "exec" }>,
  reading: Reading,
  step: Step,
): (readonly Word[])[] {
  if (!feed) return [argv];
  const { placeholder, from } = feed;
  const options = reading.parsed?.options.flatMap(({ names }) => names) ?? [];
  const batches = from
    ? [[many(boundedOutput(from, step), false)]]
    : batchesOnInput(options, placeholder !== undefined, step);
  // With nothing to add, `xargs` runs the command all the same, and `grep -r` or `git clean` then takes all there is.
  const runsBare =
    !from && placeholder === undefined && !options.includes("-r") && batches.some((items) => items.some(pathsIn));
  return [...batches, ...(runsBare ? [[]] : [])].map((items) => {
    if (placeholder === undefined) return [...argv, ...items.map((item) => step.wordOf(item))];
    return argv.map((word) => filledIn(word, placeholder, items[0] ?? [], step));
  });
}

function many(value: Value, cut: boolean): Value {
  const paths = pathsIn(value);
  if (paths) return [{ ...paths, text: "{}", several: true, cut: cut || paths.cut }];
  return value.length === 1 && value[0]?.kind === "token" ? [{ ...value[0], several: true }] : anyWords("{}");
}

function batchesOnInput(options: readonly string[], oneByOne: boolean, { frame: { input } }: Step): Value[][] {
  const only = (...allowed: readonly string[]): boolean => options.every((name) => allowed.includes(name));
  const isElsewhere = options.some((name) => /^(?:-a|--arg-file|-d|--delimiter)$/.test(name));
  const value = input.taken === "bytes" || isElsewhere ? UNSEEN : input.value;
  const wasTaken = input.taken !== undefined;
  input.taken = "bytes";
  const rest = [many(value, !options.includes("-0"))];
  const text = textOf(value);
  const items =
    text
      ?.split(oneByOne ? "\n" : /[ \t\n]+/)
      .map((item) => item.trimStart())
      .filter(Boolean) ?? [];
  if (text === undefined || items.length > MAX_ITEMS) return [rest];
  const batches = oneByOne ? items.map((item) => [literal(item)]) : [items.map(literal)];
  // Other options regroup the words, and quotes change them.
  const isExact =
    !wasTaken &&
    items.length > 0 &&
    !/['"\\]/.test(text) &&
    only("-I", "-i", "--replace", "-r", "--no-run-if-empty", "-t", "--verbose");
  return isExact ? batches : [...batches, rest];
}

function filledIn(word: Word, placeholder: string, item: Value, step: Step): Word {
  if (word.kind === "known" && word.text === placeholder) return step.wordOf(pathsIn(item) ? item : single(item));
  if (placeholder === "" || !word.text.includes(placeholder)) return word.kind === "known" ? known(word.text) : word;
  const one = single(item);
  const pieces = fromWord(word).flatMap((piece) =>
    piece.kind === "text"
      ? piece.text.split(placeholder).flatMap((text, index) => [...(index > 0 ? one : []), ...literal(text)])
      : [piece],
  );
  return step.wordOf(concat(pieces));
}
