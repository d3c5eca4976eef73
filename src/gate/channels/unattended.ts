import { shellQuote } from "../../model/text.js";
import type { Verdict } from "../../model/verdict.js";
import { type JudgedCall, requestOf } from "../judged-call.js";
import type { Settlement } from "../keeper.js";

/** Why nothing but a person may answer this ask, where that is so. */
export function whyOnlyAPerson({ override, effects }: Verdict): string | undefined {
  if (override === "prompt-mode") return "prompt mode needs a person: give the gate an approver, or change the mode";
  if (override === "budget") return "only a person's approval resets the budget (budget.max_consecutive_auto)";
  return effects.some((effect) => effect.kind === "tool" && effect.signs) ? "signing needs a person" : undefined;
}

function howToGrant(judged: JudgedCall): string {
  const { rules, rulesSuffice } = requestOf(judged);
  if (!rulesSuffice || rules.length === 0) {
    return "no rule can grant it: a person must approve it, or set `unattended: allow` (--allow-changes)";
  }
  return `a person can grant it with \`sallyport grant ${rules.map(shellQuote).join(" ")}\``;
}

/** What an ask becomes when nobody can answer. Hand the result to `Keeper.settle`. */
export function unattendedSettlement(judged: JudgedCall): Settlement {
  const { unattended } = judged.policy;
  const nobody = { by: `unattended: ${unattended}`, person: false };
  const obstacle = whyOnlyAPerson(judged.verdict);
  const passes = unattended === "allow" || (unattended === "risk-based" && judged.verdict.risk !== "high");
  if (passes && obstacle === undefined) return { ...nobody, answer: "once" };
  return { ...nobody, answer: "reject", why: `nobody is here to answer, and ${obstacle ?? howToGrant(judged)}` };
}
