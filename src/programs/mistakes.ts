// What a spec says that could never take effect. A misspelt option in `when` would leave the real one read as harmless.
import { SallyportError } from "../model/errors.js";
import { asSpec, optionTable } from "./grammar.js";
import { type Invocation, titleOf } from "./invocation.js";
import { entriesOf, spellingsOf } from "./names.js";
import type { Behaviour, CommandSpec, ProgramSpec } from "./spec.js";

/** One sentence for each mistake in a program's spec. */
export const mistakesIn = (program: ProgramSpec): string[] => [
  ...mistakesBelow(program, spellingsOf(program.program)[0] ?? "", [program]),
  ...Object.values(program.secrets ?? {})
    .flatMap(spellingsOf)
    .filter(
      (place) => !/^(?:#[1-9]\d*|last|pairs|stdin)$/.test(place) && !listsOption(program, place.replace(/\?$/, "")),
    )
    .map((place) => `"secrets" names ${place}, which is not a listed option, #2, last, pairs or stdin.`),
];

const listsOption = (spec: CommandSpec, option: string): boolean =>
  optionTable(spec).has(option) ||
  Object.values(spec.commands ?? {}).some((entry) => listsOption(asSpec(entry), option));

const checked = new WeakSet<CommandSpec>();

/** Built-in specs are loaded one command at a time, and each is checked when it is first used. */
export function refuseMistakes(call: Invocation): void {
  if (checked.has(call.spec)) return;
  const [mistake] = mistakesOf(call.spec, call.path);
  if (mistake) throw new SallyportError("policy-invalid", `The spec of ${titleOf(call)} is wrong: ${mistake}`);
  checked.add(call.spec);
}

function mistakesBelow(spec: CommandSpec, title: string, path: readonly CommandSpec[]): string[] {
  const inner = Object.entries(spec.commands ?? {}).flatMap(([names, entry]) =>
    mistakesBelow(asSpec(entry), `${title} ${spellingsOf(names)[0]}`, [...path, asSpec(entry)]),
  );
  return [...mistakesOf(spec, path).map((mistake) => `${title}: ${mistake}`), ...inner];
}

/** `path` holds the command and those above it, whose options it may be given too. */
function mistakesOf(spec: CommandSpec, path: readonly CommandSpec[]): string[] {
  const isListed = (option: string): boolean => path.some((each) => optionTable(each).has(option));
  const unlisted = (field: string, option: string): string[] =>
    isListed(option) ? [] : [`"${field}" names ${option}, which is not listed under flags, values or options.`];

  const inCondition = (condition: string): string[] => {
    if (condition[0] === "#")
      return /^#\d+\+?$/.test(condition) ? [] : [`"when" has ${condition}, but a count is written as #2 or #2+.`];
    if (/^\p{Pd}./u.test(condition)) return unlisted("when", condition.split("=", 1)[0] ?? "");
    return condition === "" ? ['"when" has a "!" with no condition joined to it.'] : [];
  };
  const inKey = (key: string): string[] =>
    entriesOf(key).length === 0
      ? ['"when" has a key with no condition.']
      : spellingsOf(key).flatMap((condition) => inCondition(condition.replace(/^!+/, "")));
  const inBehaviour = ({ implies = "", prints }: Behaviour): string[] => [
    ...spellingsOf(implies).flatMap((option) => unlisted("implies", option)),
    ...spellingsOf(prints?.with ?? "").flatMap((option) => unlisted("prints", option)),
  ];

  const changes = Object.entries(spec.when ?? {});
  return [...inBehaviour(spec), ...changes.flatMap(([key, change]) => [...inKey(key), ...inBehaviour(change)])];
}
