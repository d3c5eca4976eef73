import type { Effect } from "../model/effect.js";
import type { Verdict } from "../model/verdict.js";
import { jsonLine } from "./json-line.js";

/** What rules match a command by is of no use to a reader, and would be most of the output. */
const shown = (effect: Effect): object =>
  effect.command ? { ...effect, command: { words: effect.command.words } } : effect;

export const verdictJson = ({ decision, contained, risk, required, fingerprint, effects, reasons }: Verdict): string =>
  jsonLine({ decision, contained, risk, required, fingerprint, effects: effects.map(shown), reasons });
