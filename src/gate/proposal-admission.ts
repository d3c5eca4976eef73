import { fingerprintOf } from "../analysis/call.js";
import { recordedCall } from "../ledger/entry.js";
import type { Proposing, Step } from "../library/proposal.js";
import type { Sql } from "../store/database.js";
import { grantsForCall } from "../store/grants.js";
import { saveOutline } from "../store/outlines.js";
import { watchFor, withDeadline } from "../store/watch.js";
import type { Prompter } from "./channels/approver.js";
import { grantsMark, teamAbsence } from "./channels/inbox.js";
import { CANCELLED, timedOut, unanswered } from "./channels/prompt.js";
import { unattendedSettlement } from "./channels/unattended.js";
import { clearingOf, conclude, inTurn, isUnattended, prompt, underTeam, unlessCancelled } from "./clear.js";
import { type JudgedCall, summarise } from "./judged-call.js";
import type { Admission, Settlement } from "./keeper.js";
import { decidingReasons } from "./messages.js";
import type { Situation } from "./situation.js";

/** Why one action keeps a proposal from running. */
export interface Objection {
  readonly step: Step;
  readonly judged: JudgedCall;
  readonly status: "denied" | "pending";
  readonly message: string;
}

interface Judged {
  readonly step: Step;
  readonly judged: JudgedCall;
}

/** The identity of a held proposal. Only its fingerprints can be approved. */
export const proposalId = (offenders: readonly JudgedCall[]): string =>
  `permission:${[...new Set(offenders.map(({ verdict }) => verdict.fingerprint))].sort().join(",")}`;

const REPEATED = "it is in the proposal more than once, and each run takes an approval of its own";

/** Judges an action as it will be once the earlier ones have used the approvals in `spent`. */
async function judgeAfter(
  { action }: Step,
  situation: Situation,
  spent: ReadonlySet<string>,
  sql: Sql,
): Promise<JudgedCall> {
  const found = await action.judge(situation);
  if (!found.once || !spent.has(found.once.id)) return found;
  const answers = (await grantsForCall(sql, found.verdict.fingerprint)).filter((grant) => "fingerprint" in grant);
  const again = await action.judge({ ...situation, answers: answers.filter(({ id }) => !spent.has(id)) });
  const { verdict } = again;
  if (verdict.decision !== "ask") return again;
  return { ...again, verdict: { ...verdict, reasons: [REPEATED, ...verdict.reasons] } };
}

/** The actions that are not allowed, given the budget and the approvals that the earlier ones will have used. */
async function offendersAmong(steps: readonly Step[], proposing: Proposing, known?: Situation): Promise<Judged[]> {
  const { keeper, options } = proposing;
  const situation = known ?? (await keeper.situation(proposing.caller()));
  const hasBudget = situation.policy.maxConsecutiveAuto !== undefined;
  const spent = new Set<string>();
  const offenders: Judged[] = [];
  let { unasked } = situation;
  for (const step of steps) {
    const found = await judgeAfter(step, hasBudget ? { ...situation, unasked } : situation, spent, keeper.database);
    const judged = unlessCancelled(found, options.signal);
    const { once, verdict } = judged;
    if (once) spent.add(once.id);
    const asks = verdict.decision === "ask";
    step.needsOnce = once !== undefined || (asks && !step.approval);
    const byPolicy = asks && isUnattended(options) ? unattendedSettlement(judged) : undefined;
    unasked = once || step.approval || (asks && !byPolicy) ? 0 : unasked + 1;
    if (verdict.decision === "deny" || (asks && !step.approval && byPolicy?.answer !== "once")) {
      offenders.push({ step, judged });
    }
  }
  return offenders;
}

const isSunk = (offenders: readonly Judged[]): boolean =>
  offenders.some(({ judged }) => judged.verdict.decision === "deny");

const idOf = (offenders: readonly Judged[]): string => proposalId(offenders.map(({ judged }) => judged));

function objectionsFrom(step: Step, admission: Admission): Objection[] {
  const clearing = clearingOf(admission);
  return clearing.status === "cleared" ? [] : [{ ...clearing, step }];
}

/** Lets whoever answers see the whole list. It goes into the store before the asks that belong to it. */
function outline(steps: readonly Step[], proposal: string, { keeper }: Proposing): Promise<void> {
  const outlined = steps.map(({ action: { call }, needsOnce = false }) => {
    const kept = recordedCall(call);
    return { fingerprint: fingerprintOf(call), summary: summarise(kept), call: kept, asks: needsOnce };
  });
  return keeper.database.transaction((sql) => saveOutline(sql, proposal, outlined));
}

/** Records an offender, and puts an ask on the queue where a person could answer it. */
async function record({ step, judged }: Judged, proposal: string, proposing: Proposing): Promise<Admission> {
  const queue = !isUnattended(proposing.options);
  step.report ??= proposing.report(step.action);
  const admission = await proposing.keeper.admit(judged, { queue, proposal, detail: { proposal } });
  if (admission.status === "ask" && queue) step.report.asked(admission.request);
  return admission;
}

/** Records the denies. An ask beside them is named, and put to nobody. */
async function sink(offenders: readonly Judged[], proposing: Proposing): Promise<Objection[]> {
  const id = idOf(offenders);
  const objections: Objection[] = [];
  for (const offender of offenders) {
    const { verdict } = offender.judged;
    const message = `it would need a person's approval: ${decidingReasons(verdict).join("; ")}.`;
    if (verdict.decision === "ask") objections.push({ ...offender, status: "denied", message });
    else objections.push(...objectionsFrom(offender.step, await record(offender, id, proposing)));
  }
  return objections;
}

/** Asks about one offender at a time, until none is left or one is refused. */
async function promptEach(steps: readonly Step[], prompter: Prompter, proposing: Proposing): Promise<Objection[]> {
  const { keeper, options } = proposing;
  for (;;) {
    const offenders = await offendersAmong(steps, proposing);
    const [next] = offenders;
    if (!next || isSunk(offenders)) return sink(offenders, proposing);
    const { step } = next;
    await outline(steps, idOf(offenders), proposing);
    const asked = await record(next, idOf(offenders), proposing);
    const answered = asked.status === "ask" && (await prompt(keeper, step.action, asked, prompter, options));
    if (!answered) continue;
    const { settlement } = answered;
    if (settlement.answer !== "once") {
      // A wider answer is saved now, since it may make the next question moot.
      const clearing = await conclude(keeper, step.action, answered, options.signal);
      if (clearing?.status === "denied") return [{ ...clearing, step }];
      if (!clearing || (answered.asked.request.rulesSuffice && !next.judged.verdict.override)) continue;
    }
    step.approval = { asked: answered.asked, settlement: { ...settlement, answer: "once" } };
  }
}

/** Records each ask as refused. */
async function refuseAll(
  offenders: readonly Judged[],
  settlementOf: (judged: JudgedCall) => Settlement,
  proposing: Proposing,
): Promise<Objection[]> {
  const id = idOf(offenders);
  const objections: Objection[] = [];
  for (const offender of offenders) {
    const { step, judged } = offender;
    const asked = step.queued ?? (await record(offender, id, proposing));
    const ending = asked.status === "ask" ? await proposing.keeper.settle(asked, settlementOf(judged)) : asked;
    objections.push(...objectionsFrom(step, ending));
  }
  return objections;
}

/** Puts every ask on the queue together, and waits for their answers where the caller wants that. */
async function queueAll(
  steps: readonly Step[],
  offenders: readonly Judged[],
  proposing: Proposing,
): Promise<Objection[]> {
  const { waitMs, signal } = proposing.options;
  const id = idOf(offenders);
  await outline(steps, id, proposing);
  for (const offender of offenders) offender.step.queued = await record(offender, id, proposing);
  if (!waitMs) return offenders.flatMap(({ step }) => (step.queued ? objectionsFrom(step, step.queued) : []));

  const { keeper } = proposing;
  const since = Date.now();
  let remaining = offenders;
  let judgedUnder: string | undefined;
  const look = async (): Promise<{ readonly absence?: string } | undefined> => {
    const mark = await grantsMark(keeper.database);
    if (mark !== judgedUnder) remaining = await offendersAmong(steps, proposing);
    judgedUnder = mark;
    if (remaining.length === 0 || isSunk(remaining)) return {};
    const absence = await teamAbsence(keeper, since);
    return absence === undefined ? undefined : { absence };
  };
  const ending = await withDeadline(waitMs, signal, (deadline) => watchFor(keeper.database, deadline, look));
  const why = ending ? ending.absence : signal.aborted ? CANCELLED : timedOut(waitMs);
  if (why !== undefined) return refuseAll(remaining, () => unanswered(why), proposing);
  const asks = remaining.filter(({ judged }) => judged.verdict.decision === "ask");
  await refuseAll(asks, () => unanswered("another action of its proposal was denied"), proposing);
  return sink(remaining, proposing);
}

/** Judges a whole list and asks what must be asked. It spends nothing. No objections means that the list may start. */
export async function admitProposal(steps: readonly Step[], given: Proposing): Promise<Objection[]> {
  const situation = await given.keeper.situation(given.caller());
  const proposing = { ...given, options: underTeam(situation, given.options) };
  const { approver } = proposing.options;
  const offenders = await offendersAmong(steps, proposing, situation);
  if (offenders.length === 0 || isSunk(offenders)) return sink(offenders, proposing);
  if (typeof approver === "function") return inTurn(proposing.options, () => promptEach(steps, approver, proposing));
  if (approver === "queue") return queueAll(steps, offenders, proposing);
  return refuseAll(offenders, unattendedSettlement, proposing);
}
