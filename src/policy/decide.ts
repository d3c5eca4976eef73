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
  const strictest = findings.reduce<Decision>(
    (worst, { decision }) => (severity(decision) > severity(worst) ? decision : worst),
    findings.length > 0 ? "allow" : "deny",
  );
  const { decision, override, reason } = overall(policy, analysis, facts, strictest);
  const wantsSandbox = findings.some(({ effect, decision }) => effect.kind === "run" && decision === "ask");
  const advice = decision === "ask" && wantsSandbox ? facts.sandboxAdvice : undefined;
  return {
    decision,
    contained: decision === "allow" && confinement.kind !== "none",
    risk: riskOf(findings),
    required: findings.map(({ required }) => required).reduce<Requirement>(higherRequirement, "read-only"),
    fingerprint: facts.fingerprint,
    effects: analysis.effects,
    reasons: [reason, ...reasonsOf(findings), advice].filter((text) => text !== undefined),
    findings,
    confinement,
    ...(override && { override }),
  };
}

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
  const signs = effects.some((effect) => effect.kind === "tool" && effect.signs);
  if (strictest === "ask" && policy.mode === "allow" && !signs) {
    return { decision: "allow", override: "allow-mode", reason: "in allow mode every question is answered yes" };
  }
  return { decision: strictest };
}

function riskOf(findings: readonly Finding[]): Risk {
  const risks = findings.map(({ effect, required, decision }): Risk => {
    if (required === "read-only") return decision === "deny" ? "high" : "low";
    return required === "workspace-write" || (effect.kind === "fetch" && required !== "person") ? "medium" : "high";
  });
  return risks.includes("high") ? "high" : risks.includes("medium") ? "medium" : "low";
}

/** Findings that say something, the strictest first. That a harmless command was called goes without saying. */
export function telling(findings: readonly Finding[]): Finding[] {
  const weight = ({ decision, effect, cause }: Finding): number =>
    severity(decision) * 4 +
    (cause === "floor" ? 3 : effect.kind === "invoke" ? 0 : effect.kind === "run" || cause === "sandbox" ? 2 : 1);
  const said = findings.filter(
    ({ effect, decision }) => decision !== "allow" || (effect.kind !== "invoke" && effect.kind !== "none"),
  );
  return (said.length > 0 ? said : [...findings]).sort((a, b) => weight(b) - weight(a));
}

const MAX_REASONS = 40;

const reasonsOf = (findings: readonly Finding[]): string[] =>
  [...new Set(telling(findings).map(({ reason }) => reason))].slice(0, MAX_REASONS);
