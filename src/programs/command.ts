import type { Command } from "../model/effect.js";
import type { Settled } from "./behaviour.js";
import { familyName } from "./catalog.js";
import type { Invocation } from "./invocation.js";
import { entriesOf, entryFor } from "./names.js";

const NAMING_ROLES: readonly (string | undefined)[] = ["name", "rest", "command"];

/** A script's name, or a subcommand that the spec does not list, is as much part of the stem as a listed one. */
function stemOf(call: Invocation, { operands }: Settled): number {
  const named = call.options.find((option) => option.rule.roles[0] === "rest");
  if (named) return named.position + 1;
  const [word] = call.operands;
  const [position] = call.positions;
  if (word?.kind !== "known" || position === undefined) return call.stem;
  const isSubcommand = call.spec.commands !== undefined && /^[a-z][\w:-]*$/i.test(word.text);
  return isSubcommand || NAMING_ROLES.includes(operands.first?.[0] ?? operands.each) ? position + 1 : call.stem;
}

/** The command as rules see it. */
export function commandOf(call: Invocation, behaviour: Settled): Command {
  const words = call.argv.map((word) => word.text);

  const [name = ""] = words;
  const program = entryFor(call.program.program, familyName(name))?.[0] ?? name;
  const subcommand = (call.spec !== call.program && call.spec.means?.split(" ")) || call.subcommand;
  const meaning = {
    guessed: call.options.some((option) => option.unlisted) || undefined,
    operands: [
      ...(call.program.means?.split(" ") ?? [program]),
      ...subcommand,
      ...call.operands.map((word) => word.text),
    ],
    options: [
      ...call.options.map(({ names, value }) => (value ? { names, value: value.text } : { names })),
      ...entriesOf(behaviour.implies ?? "").map((names) => ({ names })),
    ],
  };
  const stem = stemOf(call, behaviour);
  if (call.argv.every((word) => word.kind === "known")) return { words, stem, meaning };
  return { words, stem, meaning, unknown: call.argv.flatMap((word, index) => (word.kind === "known" ? [] : [index])) };
}
