import type { Command } from "../model/effect.js";
import { sourceOf, unknownIndices } from "../model/word.js";
import type { Settled } from "./behaviour.js";
import { familyName } from "./catalog.js";
import type { Invocation } from "./invocation.js";
import { entriesOf, entryFor } from "./names.js";

const NAMING_ROLES: readonly (string | undefined)[] = ["name", "rest", "command"];

/** A script's name, or a subcommand that the spec does not list, is as much part of the stem as a listed one. */
function stemOf(call: Invocation, { operands }: Settled): number {
  const named = call.options.find((option) => option.rule.roles[0] === "rest");
  if (named) return named.position + 1;
  const word = call.operands[0];
  const position = call.positions[0];
  if (word?.kind !== "known" || position === undefined) return call.stem;
  const isSubcommand = call.spec.commands !== undefined && /^[a-z][\w:-]*$/i.test(word.text);
  return isSubcommand || NAMING_ROLES.includes(operands.first?.[0] ?? operands.each) ? position + 1 : call.stem;
}

/** The program and its subcommands, by the names that rules know them under. */
function mainNames({ program, spec, subcommand }: Invocation, name: string): string[] {
  const main = program.means?.split(" ") ?? [
    (entryFor(program.program, name) ?? entryFor(program.program, familyName(name)))?.[0] ?? name,
  ];
  return main.concat((spec !== program && spec.means?.split(" ")) || subcommand);
}

/** The command as rules see it. */
export function commandOf(call: Invocation, behaviour: Settled): Command {
  const words = call.argv.map(sourceOf);
  const options = call.options.map(({ names, value }) => (value ? { names, value: value.text } : { names }));
  const meaning = {
    guessed: call.options.some((option) => option.unlisted) || undefined,
    operands: mainNames(call, words[0] ?? "").concat(call.operands.map(sourceOf)),
    options: behaviour.implies ? options.concat(entriesOf(behaviour.implies).map((names) => ({ names }))) : options,
  };
  const stem = stemOf(call, behaviour);
  const unknown = unknownIndices(call.argv);
  return unknown ? { words, stem, meaning, unknown } : { words, stem, meaning };
}
