import { type Analysis, type Effect, isDestructive } from "../model/effect.js";
import type { Decision, Policy } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { higherRequirement, type Requirement } from "../model/tier.js";
import type { Approval, Finding, Opinion, Risk, SandboxKind, Verdict } from "../model/verdict.js";
import { sha256 } from "../platform/hash.js";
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
  /** The machine belongs to a team, so only the team answers a question. */
  readonly joined?: boolean;
  /** The host's own reviewer would see the call. */
  readonly hostReviews?: boolean;
  readonly opinions?: readonly Opinion[];
  readonly approval?: Approval;
  /** Why this run of the call is refused: a person said no, nobody answered, or it was cancelled. */
  readonly refusal?: string;
}

const SEVERITY: Readonly<Record<Decision, number>> = { allow: 0, ask: 1, deny: 2 };

export const severity = (decision: Decision): number => SEVERITY[decision];

/** The one evaluator, and its verdict is final. It is pure: each effect is judged alone, and the strictest result counts. */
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
  const { decision, override, said = [] } = overall(policy, findings, facts, strictest);
  // Like an ask rule, so that `risk-based` does not let it through.
  if (facts.opinions?.some((opinion) => opinion.decision === "ask")) risk = "high";
  const reasons = [...said, ...reasonsOf(findings)];
  if (strictest === "ask" && decision !== "allow" && facts.sandboxAdvice !== undefined && findings.some(wantsSandbox))
    reasons.push(facts.sandboxAdvice);
  const isFree = confinement.kind === "none" || (confinement.kind === "split" && confinement.isAllOutside);
  const contained = decision === "allow" && !isFree;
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

/** The decision on a call as a whole. `said` holds the reasons that belong to no single effect. */
type Overall = Pick<Verdict, "decision" | "override"> & { readonly said?: readonly string[] };

const because = (decision: Decision, override: Verdict["override"], ...said: string[]): Overall => ({
  decision,
  override,
  said,
});

const following = ({ decision, source, reason }: Opinion): Overall => because(decision, source, reason);

/** Every deny, then the answer to a question, then the question itself. Nothing here lifts a deny. */
function overall(policy: Policy, findings: readonly Finding[], facts: Facts, strictest: Decision): Overall {
  const { rejected, opinions, refusal, approval, joined } = facts;
  if (strictest === "deny") return { decision: "deny" };
  if (rejected) return because("deny", "rejection", "a person rejected this call, and that stands until it is revoked");
  const denial = opinions?.find(({ decision }) => decision === "deny");
  if (denial) return following(denial);

  const open = unanswered(policy, findings, facts, strictest);
  const { said = [] } = open;
  if (refusal !== undefined) return because("deny", "rejection", refusal, ...said);
  if (!approval || (joined && !approval.team) || !isShownIn(approval, { findings })) return open;
  return because("allow", "approval", `approved ${approval.grant ? "once " : ""}by ${visible(approval.by)}`, ...said);
}

/** Whether a call that nothing denies asks, before anyone has answered. */
function unanswered(policy: Policy, findings: readonly Finding[], facts: Facts, strictest: Decision): Overall {
  const opinionOf = (source: Opinion["source"]) => facts.opinions?.find((opinion) => opinion.source === source);
  const [hostRule, hook] = [opinionOf("host-rule"), opinionOf("hook")];
  if (hostRule) return following(hostRule);
  if (policy.mode === "prompt") return because("ask", "prompt-mode", "in prompt mode every call asks");
  if (facts.budgetSpent) {
    const limit = policy.maxConsecutiveAuto;
    return because("ask", "budget", `the budget of ${limit} calls in a row without a person is spent`);
  }
  if (strictest === "ask" && findings.some(({ effect }) => isSigning(effect))) return { decision: "ask" };
  if (hook?.decision === "ask") return following(hook);
  if (strictest !== "ask") return { decision: strictest };
  if (policy.mode === "allow") return because("allow", "allow-mode", "in allow mode every question is answered yes");
  if (isLeftToHost(policy, findings, facts)) return because("allow", "reviewer", "left to the host's own reviewer");
  const asksByRule = findings.some(({ decision, cause }) => decision === "ask" && cause === "rule");
  return hook && !facts.joined && !asksByRule ? following(hook) : { decision: "ask" };
}

/** A fetch or a service change that asks only for its tier, and is known not to be destructive. */
const isOrdinary = ({ effect, cause }: Finding): boolean =>
  cause === "tier" &&
  (effect.kind === "fetch" ||
    (effect.kind === "service-change" && effect.command.target?.form === undefined && !isDestructive(effect)));

const isLeftToHost = ({ reviewer, tier }: Policy, findings: readonly Finding[], facts: Facts): boolean =>
  reviewer === "host" &&
  facts.hostReviews === true &&
  !facts.joined &&
  tier !== "read-only" &&
  findings.every((finding) => finding.decision === "allow" || isOrdinary(finding));

export const isSigning = (effect: Effect): boolean => effect.kind === "tool" && effect.signs === true;

/** One key for each effect that asks, and for the version of an MCP tool. Its wording is left out, as that may count commits. */
export const askedKeys = ({ findings }: Pick<Verdict, "findings">): string[] => [
  ...new Set(
    findings
      .filter(({ decision, effect }) => decision === "ask" || (effect.kind === "tool" && effect.digest !== undefined))
      .map(({ effect }) => sha256(JSON.stringify({ ...effect, says: undefined })).slice(0, 16)),
  ),
];

/** Whether all that a verdict asks about was shown to whoever answered. */
export const isShownIn = ({ asked }: Pick<Approval, "asked">, verdict: Pick<Verdict, "findings">): boolean =>
  askedKeys(verdict).every((key) => asked.includes(key));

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
