import type { Word } from "../model/word.js";
import type { Settled } from "./behaviour.js";
import type { OptionRule } from "./grammar.js";
import { inherited } from "./grammar.js";
import type { Invocation } from "./invocation.js";
import type { CastWord } from "./roles.js";
import { textOf } from "./words.js";

/** Why a command whose options are all listed may still do more than its spec says. */
export function findDoubt(call: Invocation, behaviour: Settled, cast: readonly CastWord[]): string | undefined {
  const odd = cast.filter(
    ({ role }) => role === undefined || role === "number" || role === "code" || role === "code-file",
  );
  const code = odd.find(({ role }) => role === "code" || role === "code-file");
  if (code) return `is given code or settings that cannot be seen into (${code.word.text})`;
  const misread = odd.find(({ role, word }) => role === "number" && !/^\d+$/.test(word.text));
  if (misread) return `has a word where a number belongs (${misread.word.text})`;
  const label = cast.find(({ role, word }) => role === "label" && !/^[\w-]+$/.test(textOf(word) ?? ""));
  if (label) return `has a name that could lead to another host (${label.word.text})`;
  const stray = odd.find(({ role }) => role === undefined);
  if (stray && behaviour.does.length === 0) return `has an argument that is not understood (${stray.word.text})`;
  const swallowed = call.program.does && optionAsValue(call, behaviour);
  if (swallowed) return `has a value that may be taken for an option (${swallowed.text})`;
  if (behaviour.unsure) return "depends on a word that is known only at run time";
  if (call.hiddenOption && !hasOnlyHarmlessOptions(call)) {
    return `has a word that could be any option (${call.hiddenOption.text})`;
  }
  return undefined;
}

/**
 * Unlike getopt, the parsers of npm and many others leave an option without its value when another follows. Git and jj
 * do so only for a few options, so there it matters only if the value spells an option that does something.
 */
function optionAsValue(call: Invocation, { does }: Settled): Word | undefined {
  const acts = (text: string): boolean =>
    call.tables.some((table) => !isHarmless(table.get(text.split("=", 1)[0] ?? "") ?? { names: [], roles: [] }));
  return call.options.find(
    ({ value, position }) =>
      value &&
      value === call.argv[position] &&
      /^--?[a-z]/i.test(value.text) &&
      (!does.includes("repository") || acts(value.text)),
  )?.value;
}

const isHarmless = ({ roles, deed }: OptionRule): boolean =>
  !deed && roles.every((role) => role === "text" || role === "list");

function hasOnlyHarmlessOptions(call: Invocation): boolean {
  if (!inherited(call.path, "open") || call.spec.when || inherited(call.path, "reader")) return false;
  const rules = call.tables.flatMap((table) => [...table.values()]);
  return rules.every(isHarmless);
}
