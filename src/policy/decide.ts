import type { Analysis } from "../model/effect.js";
import type { Decision, Policy } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { higherRequirement, type Requirement } from "../model/tier.js";
import type { Finding, Risk, SandboxKind, Verdict } from "../model/verdict.js";
import { plan } from "./confinement.js";

/** What was gathered from the machine and the store before deciding. */
export interface Facts {
  readonly site: Site;
  readonly fingerprint: string;
  readonly sandbox: SandboxKind;
  /** What to install, where there is no sandbox. */
  readonly sandboxAdvice?: string;
  /** A person has rejected this very call, and not revoked that. */
  readonly rejected?: boolean;
  readonly budgetSpent?: boolean;
}

const SEVERITY: Readonly<Record<Decision, number>> = { allow: 0, ask: 1, deny: 2 };

export const severity = (decision: Decision): number => SEVERITY[decision];

/** The one evaluator. It is pure: each effect is judged alone, and the strictest result is the verdict. */
export function decide(policy: Policy, analysis: Analysis, facts: Facts): Verdict {
  const { findings, confinement } = plan(policy, facts.site, analysis, facts.sandbox);
  let strictest: Decision = findings.length > 0 ? "allow" : "deny";
  let required: Requirement = "read-only";
  let risk: Risk = "low";
  for (const finding of findings) {
    if (finding.decision === "allow" && finding.required === "read-only") continue;
    if (severity(finding.decision) > severity(strictest)) strictest = finding.decision;
    required = higherRequirement(required, finding.required);
    const own = riskOf(finding);
    if (risk !== "high" && own !== "low") risk = own;
  }
  const { decision, override, reason } = overall(policy, analysis, facts, strictest);
  const reasons = reasonsOf(findings);
  if (reason !== undefined) reasons.unshift(reason);
  if (decision === "ask" && facts.sandboxAdvice !== undefined && findings.some(wantsSandbox))
    reasons.push(facts.sandboxAdvice);
  const contained = decision === "allow" && confinement.kind !== "none";
  const { fingerprint } = facts;
  const verdict = {
    decision,
    contained,
    risk,
    required,
    fingerprint,
    effects: analysis.effects,
    reasons,
    findings,
    confinement,
  };
  return override ? { ...verdict, override } : verdict;
}

const wantsSandbox = ({ effect, decision }: Finding): boolean => effect.kind === "run" && decision === "ask";

/** What holds for the call as a whole. Nothing here lifts a deny. */
function overall(
  policy: Policy,
  { effects }: Analysis,
  facts: Facts,
  strictest: Decision,
): Pick<Verdict, "decision" | "override"> & { reason?: string } {
  if (strictest === "deny") return { decision: "deny" };
  if (facts.rejected) {
    return {
      decision: "deny",
      override: "rejection",
      reason: "a person rejected this call, and that stands until it is revoked",
    };
  }
  if (policy.mode === "prompt")
    return { decision: "ask", override: "prompt-mode", reason: "in prompt mode every call asks" };
  if (facts.budgetSpent) {
    const reason = `the budget of ${policy.maxConsecutiveAuto} calls in a row without a person is spent`;
    return { decision: "ask", override: "budget", reason };
  }
  if (
    strictest === "ask" &&
    policy.mode === "allow" &&
    !effects.some((effect) => effect.kind === "tool" && effect.signs)
  ) {
    return { decision: "allow", override: "allow-mode", reason: "in allow mode every question is answered yes" };
  }
  return { decision: strictest };
}

function riskOf({ effect, required, decision }: Finding): Risk {
  if (required === "read-only") return decision === "deny" ? "high" : "low";
  return required === "workspace-write" || (effect.kind === "fetch" && required !== "person") ? "medium" : "high";
}

const weight = ({ decision, effect, cause }: Finding): number =>
  severity(decision) * 4 +
  (cause === "floor" ? 3 : effect.kind === "invoke" ? 0 : effect.kind === "run" || cause === "sandbox" ? 2 : 1);

const saysSomething = ({ effect, decision }: Finding): boolean =>
  decision !== "allow" || (effect.kind !== "invoke" && effect.kind !== "none");

/** Findings that say something, the strictest first. That a harmless command was called goes without saying. */
export function telling(findings: readonly Finding[]): Finding[] {
  const said = findings.filter(saysSomething);
  return said.length === 1 ? said : (said.length > 0 ? said : findings).toSorted((a, b) => weight(b) - weight(a));
}

const MAX_REASONS = 40;

function reasonsOf(findings: readonly Finding[]): string[] {
  const reasons: string[] = [];
  for (const { reason } of telling(findings)) {
    if (!reasons.includes(reason) && reasons.push(reason) === MAX_REASONS) break;
  }
  return reasons;
}
