import { resolve } from "node:path";
import { breadthOfAnswers } from "../analysis/breadth.js";
import { type Draft, recordedCall, recordedEffects, recordedVerdict, type Standing } from "../ledger/entry.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { ruleText } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { abridge, visible } from "../model/text.js";
import type { Tier } from "../model/tier.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import type { Verdict } from "../model/verdict.js";
import { isWithin } from "../platform/paths.js";
import { askedKeys, decide, type Facts, telling } from "../policy/decide.js";
import { questionOf } from "../policy/question.js";
import { remedyFor } from "../policy/remedy.js";
import { newAskingId, REQUEST_LIFETIME_MS, type Request } from "../store/requests.js";
import type { Caller } from "./situation.js";

/** A judged call, which nothing has been recorded or spent for. */
export interface JudgedCall extends Omit<Clearance, "entry" | "agent" | "session"> {
  readonly caller: Caller;
  readonly facts: Facts;
  /** How many calls in a row may pass without a person, where this call counts as one. */
  readonly budget?: number;
  readonly setTier?: Tier;
  /** The note that came with a standing rejection. */
  readonly feedback?: string;
}

/** The same call, decided again now that more is known. */
export function decidedWith(judged: JudgedCall, more: Partial<Facts>): JudgedCall {
  const facts = { ...judged.facts, ...more };
  return { ...judged, facts, verdict: decide(judged.policy, judged.analysis, facts) };
}

/** A call in one line, redacted and safe to show. */
export function summarise({ tool, input }: ToolCall, maxLength = 200): string {
  const fields = (input ?? {}) as Record<string, unknown>;
  const main = [fields.command, fields.file_path, fields.notebook_path, fields.url].find(
    (field) => typeof field === "string",
  );
  const text = tool === "Bash" && main !== undefined ? main : `${tool} ${main ?? JSON.stringify(fields)}`;
  return visible(abridge(redact(text.slice(0, maxLength + 2000)), maxLength).replace(/\r?\n/g, " ⏎ "));
}

/** The reasons that made the decision, without those for effects that were fine. */
export function decidingReasons({ reasons, findings, decision }: Verdict): readonly string[] {
  const worst = findings.some((finding) => finding.decision === "deny") ? "deny" : "ask";
  const beside = new Set(findings.filter((finding) => finding.decision !== worst).map(({ reason }) => reason));
  return decision === "allow" ? reasons : reasons.filter((reason) => !beside.has(reason));
}

/** The question that a call would put to a person, as an asking of its own. It holds the call whole, but for typed secrets. */
export function requestOf({ call, analysis, verdict, policy, site, caller, facts }: JudgedCall): Request {
  const shown = withoutTyped(call, typedIn(verdict.effects));
  const remedy = remedyFor(policy, analysis, { ...facts, approval: undefined }, verdict, breadthOfAnswers(site));
  return {
    fingerprint: verdict.fingerprint,
    required: verdict.required,
    granted: policy.tier,
    call: shown,
    summary: summarise(shown),
    question: questionOf(site, verdict),
    risk: verdict.risk,
    effects: recordedEffects(verdict).effects,
    reasons: decidingReasons(verdict),
    rules: remedy.scopes.map(ruleText),
    rulesSuffice: remedy.complete,
    asked: askedKeys(verdict),
    agent: caller.agent,
    session: caller.session,
    account: caller.account,
    workspace: site.root,
    repository: site.repository,
    ...(caller.transient && { transient: true }),
    asking: newAskingId(),
    runs: 1,
    created: Date.now(),
    expires: Date.now() + REQUEST_LIFETIME_MS,
  };
}

/** What decided: for an allow, the grant or rule that it needed, if any. */
function decidedBy({ verdict, facts: { approval } }: JudgedCall): string {
  if (verdict.override === "approval" && approval?.grant) return `once grant ${approval.grant}, by ${approval.by}`;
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

function standingOf({ site, caller: { addedDirs, tierCap, policy }, analysis, setTier }: JudgedCall): Standing {
  const isTouched = (root: string): boolean =>
    root !== site.root && analysis.effects.some((effect) => "path" in effect && isWithin(effect.path, root));
  const given = typeof policy === "string" ? resolve(policy) : policy && true;
  return { checkouts: site.checkouts.filter(isTouched), addedDirs, tier: setTier, tierCap, policy: given };
}

/** The ledger entry for a judged call. */
export function draftOf(judged: JudgedCall, by = decidedBy(judged)): Draft {
  const { call, analysis, verdict, site, caller, facts } = judged;
  const { effects, cut } = recordedEffects(verdict);
  const grant = verdict.findings.find(({ cause }) => cause === "grant")?.rule?.grant;
  const scope = verdict.decision !== "allow" ? undefined : facts.approval ? "once" : grant?.scope;
  return {
    kind: "call",
    by,
    decision: verdict.decision,
    agent: caller.agent,
    session: caller.session,
    workspace: site.root,
    fingerprint: verdict.fingerprint,
    call: recordedCall(withoutTyped(call, typedIn(verdict.effects))),
    effects,
    verdict: recordedVerdict(verdict),
    judged: {
      sandbox: facts.sandbox,
      parts: analysis.parts?.length,
      roles: caller.roles,
      subagent: caller.subagent,
      ...(cut && { cut }),
      standing: standingOf(judged),
    },
    ...(scope && { detail: { scope } }),
  };
}
