import { breadthOfAnswers } from "../analysis/breadth.js";
import type { JudgedCall } from "../gate/judged-call.js";
import type { Effect } from "../model/effect.js";
import { ruleText } from "../model/policy.js";
import { remedyFor } from "../policy/remedy.js";
import { jsonLine } from "./json-line.js";

/** What rules match a command by is of no use to a reader, and would be most of the output. */
const shown = (effect: Effect): object =>
  effect.command ? { ...effect, command: { words: effect.command.words } } : effect;

export function verdictJson({ policy, analysis, facts, verdict }: JudgedCall): string {
  const { decision, contained, risk, required, fingerprint, effects, reasons } = verdict;
  const scopes =
    decision === "ask" ? remedyFor(policy, analysis, facts, verdict, breadthOfAnswers(facts.site)).scopes : [];
  const remedy = scopes.map(ruleText);
  return jsonLine({ decision, contained, risk, required, fingerprint, effects: effects.map(shown), reasons, remedy });
}
