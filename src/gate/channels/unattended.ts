import { shellQuote } from "../../model/text.js";
import type { Verdict } from "../../model/verdict.js";
import { isSigning } from "../../policy/decide.js";
import { type JudgedCall, requestOf } from "../judged-call.js";
import { type Reply, unanswered } from "./channel.js";

/** Why nothing but a person may answer this ask, where that is so. */
function whyOnlyAPerson({ override, effects }: Verdict): string | undefined {
  if (override === "prompt-mode") return "prompt mode needs a person: give the gate an approver, or change the mode";
  if (override === "host-rule") return "the host's own rule asks for a person";
  if (override === "budget") return "only a person's approval resets the budget (budget.max_consecutive_auto)";
  return effects.some(isSigning) ? "signing needs a person" : undefined;
}

function howToGrant(judged: JudgedCall): string {
  const { rules, rulesSuffice } = requestOf(judged);
  if (!rulesSuffice || rules.length === 0) {
    return "no rule can grant it: a person must approve it, or set `unattended: allow` (--allow-changes)";
  }
  return `a person can grant it with \`sallyport grant ${rules.map(shellQuote).join(" ")}\``;
}

/** What an ask becomes when nobody can answer. */
export function unattendedReply(judged: JudgedCall): Reply {
  const { unattended } = judged.policy;
  const by = `unattended: ${unattended}`;
  const obstacle = whyOnlyAPerson(judged.verdict);
  const passes = unattended === "allow" || (unattended === "risk-based" && judged.verdict.risk !== "high");
  if (passes && obstacle === undefined) return { answer: "once", by, person: false };
  return unanswered("failed", `nobody is here to answer, and ${obstacle ?? howToGrant(judged)}`, by);
}
