import { either, type Flow, UNSEEN } from "../frame.js";
import type { Call } from "../step.js";
import { followName } from "../syntax/arithmetic.js";
import {
  concat,
  display,
  isSeveral,
  literal,
  type Piece,
  pathsIn,
  single,
  textOf,
  type Value,
} from "../syntax/value.js";
import { mayBeOption, readOptions } from "./options.js";

const ESCAPES: Readonly<Record<string, string>> = { "\\n": "\n", "\\t": "\t", "\\\\": "\\" };

const unescaped = (text: string): string => text.replace(/\\./gs, (sequence) => ESCAPES[sequence] ?? sequence);

export function echo({ args, step }: Call): Flow {
  const start = args.findIndex((arg) => !/^-[neE]+$/.test(textOf(arg) ?? ""));
  const flags = args
    .slice(0, start < 0 ? args.length : start)
    .map(display)
    .join("");
  const words = start < 0 ? [] : args.slice(start);
  const [only, extra] = words;
  // Unquoted, several paths would share a line, which suits `xargs` and not `read`.
  if (only && !extra && pathsIn(only) && !isSeveral(only) && flags === "") return either(step.state, only);
  const line = concat([
    ...words.flatMap((word, index) => [...literal(index > 0 ? " " : ""), ...word]),
    ...literal(flags.includes("n") ? "" : "\n"),
  ]);
  // Shells disagree on options and backslashes, so such text is only a guess, good for following a script.
  const isSure =
    /^(?:-n)?$/.test(flags) &&
    !display(line).includes("\\") &&
    !mayBeOption(only) &&
    !words.some(isSeveral) &&
    textOf(only ?? []) !== "-";
  if (isSure) return either(step.state, line);
  const guess = flags.includes("e") ? unescaped(display(line)) : display(line);
  return either(step.state, [
    { kind: "unknown", text: guess, likely: textOf(line) === undefined ? undefined : literal(guess) },
  ]);
}

export function printFormatted({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args, "v");
  const [format = [], ...values] = operands;
  const text = textOf(format);
  if (mayBeOption(format) && (values.length > 0 || isSeveral(format))) {
    step.doubt("unknown", "a word given to printf could be -v, whose variable name could hold a command");
  }
  // `%n` assigns to the variable that its argument names, and zsh evaluates the arguments of numeric formats.
  if (text === undefined ? values.length > 0 : /%[^a-zA-Z%]*[hlLjzt]*n/.test(text.replaceAll("%%", ""))) {
    step.doubt(text === undefined ? "run" : "unknown", "printf may assign to a variable with %n");
  }
  if (
    step.zsh &&
    /%[^a-zA-Z%]*[dioxXufeEgG]/.test(text ?? "") &&
    values.some((value) => /\[.*[$`]/s.test(display(value)))
  ) {
    step.doubt("unknown", "zsh evaluates the arguments of a numeric format");
  }
  const output = text === undefined ? UNSEEN : formatted(text, values);
  const target = flags.get("v");
  const name = target && followName(target, step);
  if (name)
    step.assignItems(name, [
      textOf(target) === name ? single(output) : [{ kind: "unknown", text: `$${name}`, several: true }],
    ]);
  return either(step.state, flags.size > 0 ? UNSEEN : output);
}

function formatted(format: string, values: readonly Value[]): Value {
  if (format === "%s\\n" && values.length === 1 && pathsIn(values[0] ?? [])) return values[0] ?? UNSEEN;
  const pieces = format.split(/(%.)/s);
  const slots = pieces.filter((piece) => piece === "%s").length;
  const isPlain = pieces.every((piece, index) =>
    index % 2 === 1 ? /%[s%]/.test(piece) : !/[\\%]/.test(piece.replace(/\\[nt\\]/g, "")),
  );
  if (!isPlain || values.some(isSeveral) || format.length * values.length > 100_000) return UNSEEN;
  const output: Piece[] = [];
  let next = 0;
  do {
    for (const piece of pieces)
      output.push(...(piece === "%s" ? (values[next++] ?? []) : literal(piece === "%%" ? "%" : unescaped(piece))));
  } while (slots > 0 && next < values.length);
  return concat(output);
}
