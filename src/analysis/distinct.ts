import type { Command, Effect } from "../model/effect.js";
import { remembered } from "../model/memory.js";

const commandKey = (command: Command): string =>
  JSON.stringify([command.words, command.unknown, command.altered, command.runner?.words, command.target]);

/** Cheap to make, and the same for equal effects. */
const outline = (effect: Effect): string =>
  `${effect.kind}${effect.part}${"path" in effect ? effect.path : effect.command?.words[0]}`;

/** Each effect once, in the order in which they first came. Never an empty list. */
export function distinct(effects: readonly Effect[]): readonly Effect[] {
  if (effects.length === 0) return [{ kind: "unknown", why: "nothing is known of what it does" }];
  if (effects.length === 1) return effects;
  const outlines = effects.map(outline);
  if (new Set(outlines).size === effects.length) return effects;

  // A command may have a thousand words and as many effects, so each is spelled out once.
  const byText = new Map<string, number>();
  const byCommand = new Map<Command, number>();
  const numberOf = (command: Command): number => remembered(byText, commandKey(command), () => byText.size);
  const counts = new Map<string | undefined, number>();
  for (const each of outlines) counts.set(each, (counts.get(each) ?? 0) + 1);
  const kept = new Map<string | number, Effect>();
  effects.forEach((effect, index) => {
    if (counts.get(outlines[index]) === 1) kept.set(index, effect);
    else
      kept.set(
        JSON.stringify({ ...effect, command: effect.command && remembered(byCommand, effect.command, numberOf) }),
        effect,
      );
  });
  return [...kept.values()];
}
