import { breadthOfAnswers } from "../analysis/breadth.js";
import { type Draft, recordedCall, recordedEffects, recordedVerdict } from "../ledger/entry.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { ruleText } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { abridge, visible } from "../model/text.js";
import type { Verdict } from "../model/verdict.js";
import { askedKeys, type Facts, telling } from "../policy/decide.js";
import { remedyFor } from "../policy/remedy.js";
import type { Request } from "../store/requests.js";
import type { Caller } from "./situation.js";

/** A judged call, which nothing has been recorded or spent for. */
export interface JudgedCall extends Omit<Clearance, "entry"> {
  readonly caller: Caller;
  readonly facts: Facts;
  readonly joined: boolean;
  /** Set where a person's "once" allows the call. `otherwise` is the verdict if another caller spends it first. */
  readonly once?: { readonly id: string; readonly by: string; readonly otherwise: Verdict };
  /** The note that came with a standing rejection. */
  readonly feedback?: string;
}

/** The same verdict with another decision, made for the call as a whole. */
export const overridden = (
  verdict: Verdict,
  decision: Verdict["decision"],
  override: Verdict["override"],
  reason: string,
): Verdict => ({
  ...verdict,
  decision,
  override,
  contained: decision === "allow" && verdict.confinement.kind !== "none",
  reasons: [reason, ...verdict.reasons],
});

/** A call in one line, redacted and safe to show. */
export function summarise({ tool, input }: ToolCall, maxLength = 200): string {
  const fields = (input ?? {}) as Record<string, unknown>;
  const main = [fields.command, fields.file_path, fields.notebook_path, fields.url].find(
    (field) => typeof field === "string",
  );
  const text = tool === "Bash" && main !== undefined ? main : `${tool} ${main ?? JSON.stringify(fields)}`;
  return visible(abridge(redact(text.slice(0, maxLength + 2000)), maxLength).replace(/\r?\n/g, " ⏎ "));
}

/** The question that an assessment puts to a person. It holds the call as it is. */
export function requestOf(
  { call, analysis, verdict, policy, site, caller, facts }: JudgedCall,
  proposal?: string,
): Request {
  const remedy = remedyFor(policy, analysis, facts, verdict, breadthOfAnswers(site));
  return {
    fingerprint: verdict.fingerprint,
    required: verdict.required,
    granted: policy.tier,
    call,
    summary: summarise(call),
    risk: verdict.risk,
    effects: recordedEffects(verdict).effects,
    reasons: verdict.reasons,
    rules: remedy.scopes.map(ruleText),
    rulesSuffice: remedy.complete && verdict.override !== "hook",
    asked: askedKeys(verdict),
    agent: caller.agent,
    session: caller.session,
    account: caller.account,
    workspace: site.root,
    repository: site.repository,
    ...(proposal !== undefined && { proposal }),
    created: Date.now(),
  };
}

/** What decided: for an allow, the grant or rule that it needed, if any. */
function decidedBy({ verdict, once }: JudgedCall): string {
  if (verdict.override === "approval" && once) return `once grant ${once.id}, by ${once.by}`;
  if (verdict.override) return verdict.override;
  const deciding = telling(verdict.findings).filter(({ decision }) => decision === verdict.decision);
  const { rule, cause } =
    deciding.find((finding) => finding.cause === "floor") ??
    deciding.find((finding) => finding.rule) ??
    deciding[0] ??
    {};
  if (rule && cause !== "floor") return redact(`${ruleText(rule)} (${rule.source})`);
  return cause === "floor" || cause === "role" ? cause : "default";
}

/** The ledger entry for a judged call. */
export function draftOf(judged: JudgedCall, by = decidedBy(judged)): Draft {
  const { call, analysis, verdict, site, caller, facts } = judged;
  const { effects, cut } = recordedEffects(verdict);
  const grant = verdict.findings.find(({ cause }) => cause === "grant")?.rule?.grant;
  const scope = verdict.decision !== "allow" ? undefined : judged.once ? "once" : grant?.scope;
  return {
    kind: "call",
    by,
    decision: verdict.decision,
    agent: caller.agent,
    session: caller.session,
    workspace: site.root,
    fingerprint: verdict.fingerprint,
    call: recordedCall(call),
    effects,
    verdict: recordedVerdict(verdict),
    judged: {
      sandbox: facts.sandbox,
      parts: analysis.parts?.length,
      roles: caller.roles,
      subagent: caller.subagent,
      ...(cut && { cut }),
    },
    ...(scope && { detail: { scope } }),
  };
}
