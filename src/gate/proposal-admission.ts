import type { Assessment } from "./assessment.js";
import { ask, clearingOf, conclude, inTurn, isDeferred, settlementByPolicy, unlessCancelled } from "./clear.js";
import { decidingReasons } from "./messages.js";
import type { Proposing, Step } from "./proposal.js";

/** Why one action keeps a proposal from running. */
export interface Objection {
  readonly step: Step;
  readonly assessment: Assessment;
  readonly status: "denied" | "pending";
  readonly message: string;
}

interface Judged {
  readonly step: Step;
  readonly assessment: Assessment;
}

/** The identity of a held proposal. Only its fingerprints can be approved. */
export const proposalId = (offenders: readonly Assessment[]): string =>
  `permission:${[...new Set(offenders.map(({ verdict }) => verdict.fingerprint))].sort().join(",")}`;

const REPEATED = 'it is in the proposal more than once, and a "once" covers one run: approve it for the session';

function withoutOnce(assessment: Assessment): Assessment {
  const verdict = assessment.once?.otherwise ?? assessment.verdict;
  const reasons = verdict.decision === "ask" ? [REPEATED, ...verdict.reasons] : verdict.reasons;
  return { ...assessment, once: undefined, verdict: { ...verdict, reasons } };
}

/** The actions that are not allowed, given the budget and the approvals that the earlier ones will have used. */
async function offendersAmong(steps: readonly Step[], proposing: Proposing): Promise<Judged[]> {
  const { keeper, options } = proposing;
  const situation = await keeper.situation(proposing.caller());
  const hasBudget = situation.policy.maxConsecutiveAuto !== undefined;
  const spent = new Set<string>();
  const offenders: Judged[] = [];
  let { unasked } = situation;
  for (const step of steps) {
    const found = await step.action.judge(hasBudget ? { ...situation, unasked } : situation);
    const assessment = unlessCancelled(
      found.once && spent.has(found.once.id) ? withoutOnce(found) : found,
      options.signal,
    );
    const { once, verdict } = assessment;
    if (once) spent.add(once.id);
    const asks = verdict.decision === "ask";
    const byPolicy = asks ? settlementByPolicy(assessment, options) : undefined;
    unasked = once || step.approval || (asks && !byPolicy) ? 0 : unasked + 1;
    if (verdict.decision === "deny" || (asks && !step.approval && byPolicy?.answer !== "once")) {
      offenders.push({ step, assessment });
    }
  }
  return offenders;
}

/** Records one offender, and sees its question through. Undefined where it no longer stands in the way. */
async function object(
  { step, assessment }: Judged,
  proposal: string,
  proposing: Proposing,
): Promise<Objection | undefined> {
  const { keeper, options } = proposing;
  const { approver, signal } = options;
  step.report ??= proposing.report(step.action);
  const queue = approver === "queue" || typeof approver === "function";
  const admission = await keeper.admit(assessment, { queue, proposal, detail: { proposal } });
  let clearing = clearingOf(admission);
  if (admission.status === "ask" && isDeferred(options)) step.report.asked(admission.request);
  else if (admission.status === "ask") {
    const answered = await ask(keeper, step.action, admission, { ...options, onAsk: step.report.asked });
    if (!answered) return undefined;
    const { settlement } = answered;
    // A wider answer is saved now, since it may make the next question moot.
    const concluded = settlement.answer === "once" ? clearing : await conclude(keeper, step.action, answered, signal);
    if (!concluded) return undefined;
    const needsApproval = settlement.answer === "once" || !admission.request.rulesSuffice;
    if (concluded.status !== "denied") {
      if (needsApproval) step.approval = { asked: admission, settlement: { ...settlement, answer: "once" } };
      return undefined;
    }
    clearing = concluded;
  }
  return clearing.status === "cleared" ? undefined : { ...clearing, step };
}

/** An ask in a proposal that a deny has sunk is named, and put to nobody. */
const unasked = ({ step, assessment }: Judged): Objection => ({
  step,
  assessment,
  status: "denied",
  message: `it would need a person's approval: ${decidingReasons(assessment.verdict).join("; ")}.`,
});

/** Records every offender where none will be put to a person now. */
async function objectToAll(offenders: readonly Judged[], proposing: Proposing): Promise<Objection[]> {
  const id = proposalId(offenders.map(({ assessment }) => assessment));
  const sunk = offenders.some(({ assessment }) => assessment.verdict.decision === "deny");
  const objections: Objection[] = [];
  for (const offender of offenders) {
    const isSpared = sunk && offender.assessment.verdict.decision === "ask";
    const objection = isSpared ? unasked(offender) : await object(offender, id, proposing);
    if (objection) objections.push(objection);
  }
  return objections;
}

/** Judges a whole list and asks what must be asked. It spends nothing. No objections means that the list may start. */
export async function admitProposal(steps: readonly Step[], proposing: Proposing): Promise<Objection[]> {
  const { approver } = proposing.options;
  const prompts = (offenders: readonly Judged[]): boolean =>
    typeof approver === "function" && offenders.every(({ assessment }) => assessment.verdict.decision === "ask");
  const offenders = await offendersAmong(steps, proposing);
  if (offenders.length === 0 || !prompts(offenders)) return objectToAll(offenders, proposing);
  return inTurn(proposing.options, async () => {
    for (;;) {
      const remaining = await offendersAmong(steps, proposing);
      const [next] = remaining;
      if (!next || !prompts(remaining)) return objectToAll(remaining, proposing);
      const objection = await object(next, proposalId(remaining.map(({ assessment }) => assessment)), proposing);
      if (objection) return [objection];
    }
  });
}
