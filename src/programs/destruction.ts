import type { Destruction, Mark } from "../model/effect.js";
import { perObject } from "../model/memory.js";
import { holds } from "./behaviour.js";
import { findSubcommand } from "./grammar.js";
import type { Intent } from "./intent.js";
import { type GivenOption, type Invocation, optionsNamed } from "./invocation.js";
import { entriesOf } from "./names.js";
import type { CommandSpec } from "./spec.js";

/** The word that gives an option, up to any `=`. */
export function optionMark({ argv }: Invocation, { position, values }: GivenOption): Mark {
  const word = position - values.filter((value) => argv.includes(value)).length;
  return { word, text: argv[word]?.text.split("=", 1)[0] ?? "" };
}

/** An option's value, or as much of it as makes the command destructive. */
export const valueMark = ({ position, value }: GivenOption, text = value?.text ?? ""): Mark => ({
  word: position,
  text,
});

/** An operand, or as much of it as makes the command destructive. */
export const operandMark = (call: Invocation, index: number, text = call.operands[index]?.text ?? ""): Mark => ({
  word: call.positions[index] ?? 0,
  text,
});

/** The word that names the program (at depth 0), or one of its subcommands. */
export function commandMark({ argv, path, subcommand }: Invocation, depth = path.length - 1): Mark {
  const parent = path[depth - 1];
  const word = parent
    ? argv.findIndex(({ text }, at) => at >= depth && findSubcommand(parent, text)?.name === subcommand[depth - 1])
    : 0;
  return { word, text: argv[word]?.text ?? "" };
}

/** The words that make one condition hold. A count, or the absence of a word, has none. */
function marksOf(condition: string, call: Invocation): Mark[] {
  if (/^[!#]/.test(condition)) return [];
  const [name = "", value] = condition.split("=");
  const longest = (pattern: string): string => pattern.split("*").reduce((a, b) => (b.length > a.length ? b : a));
  if (condition[0] === "-" && condition !== "-") {
    return optionsNamed(call, name).map((option) =>
      value ? valueMark(option, longest(value)) : optionMark(call, option),
    );
  }
  return call.operands.flatMap((word, index) =>
    holds(condition, { ...call, operands: [word] }) ? [operandMark(call, index, longest(condition))] : [],
  );
}

/** As `holds`, but a word that is known only at run time may be the option that is asked for. */
function mayHold(condition: string, call: Invocation): boolean | undefined {
  const result = holds(condition, call);
  return result === false && call.hiddenOption && /^-./.test(condition) ? undefined : result;
}

/** No rule can name a word that is known only at run time, so this has no marks. */
export const possibly = (loses: string): Destruction => ({ loses, marks: [], unsure: true });

const formsOf = perObject((spec: CommandSpec) =>
  Object.entries(spec.when ?? {}).flatMap(([conditions, { destroys }]) =>
    destroys === undefined ? [] : [{ alternatives: entriesOf(conditions), loses: destroys }],
  ),
);

/** The ways in which a command is destructive, going by its spec. */
export function destructionsOf(call: Invocation): Destruction[] {
  const depth = call.path.findIndex((spec) => spec.destroys !== undefined);
  const always = call.path.findLast((spec) => spec.destroys !== undefined)?.destroys;
  const found: Destruction[] = always === undefined ? [] : [{ loses: always, marks: [commandMark(call, depth)] }];
  for (const { alternatives, loses } of formsOf(call.spec)) {
    const open = alternatives.filter((all) => all.every((condition) => mayHold(condition, call) !== false));
    const met = open.filter((all) => all.every((condition) => holds(condition, call)));
    const marks = met.flat().flatMap((condition) => marksOf(condition, call));
    if (met.length > 0) found.push({ loses, marks: marks.length > 0 ? marks : [commandMark(call)] });
    else if (open.length > 0) found.push(possibly(loses));
  }
  return found;
}

/**
 * Only a change, or code, can destroy: a dry run that is a read stays one. Any code might, so code counts only where
 * that is known to be its purpose.
 */
export function withDestructions(intents: readonly Intent[], all: readonly Destruction[]): readonly Intent[] {
  if (all.length === 0) return intents;
  const kind = intents.some((intent) => intent.kind === "service-change") ? "service-change" : "run";
  const destroys = kind === "run" ? all.filter(({ unsure }) => !unsure) : all;
  return intents.map((intent) =>
    intent.kind === kind && destroys.length > 0
      ? { ...intent, destroys: [...(intent.destroys ?? []), ...destroys] }
      : intent,
  );
}

export const destructionsIn = (intents: readonly Intent[]): Destruction[] =>
  intents.flatMap((intent) => ("destroys" in intent && intent.destroys) || []);
