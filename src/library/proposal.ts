import { setImmediate as nextTurn } from "node:timers/promises";
import { unanswered } from "../gate/channels/prompt.js";
import { type Answered, type AskOptions, type Clearing, clearSubject, conclude } from "../gate/clear.js";
import type { JudgedCall } from "../gate/judged-call.js";
import type { Admission, Keeper } from "../gate/keeper.js";
import { admitProposal, type Objection, proposalId } from "../gate/proposal-admission.js";
import type { Caller } from "../gate/situation.js";
import { type Action, finish } from "./action.js";
import type { CallReport } from "./call-report.js";
import { brokenGate, type CallResult, type Done, type Failed, type Offender, type ProposalResult } from "./results.js";

export const MAX_ACTIONS = 1000;

/** What a proposal is carried out with. */
export interface Proposing {
  readonly keeper: Keeper;
  readonly options: AskOptions & { readonly signal: AbortSignal };
  caller(): Caller;
  /** Emits the action's `start`. */
  report(action: Action): CallReport;
  /** Keeps the store open until the work is over. */
  holding<Result>(work: Promise<Result>): Promise<Result>;
}

/** One action, and what has happened to it so far. */
export interface Step {
  readonly index: number;
  readonly action: Action;
  report?: CallReport;
  /** As it was last judged, it asks or rests on a stored "once". */
  needsOnce?: boolean;
  /** Its ask, once that is on the queue. */
  queued?: Admission;
  /** A person's approval, which is recorded and used only as the action starts. */
  approval?: Answered;
}

const offenderOf = (index: number, { verdict, policy }: JudgedCall): Offender => ({
  index,
  fingerprint: verdict.fingerprint,
  required: verdict.required,
  granted: policy.tier,
  decision: verdict.decision === "ask" ? "ask" : "deny",
});

const progress = (ran: number, total: number): string =>
  ran === 0 ? "Nothing in the proposal ran." : `The first ${ran} of ${total} actions ran, and the rest did not.`;

function stopped(objections: readonly Objection[], results: readonly (Done | Failed)[], total: number): ProposalResult {
  const status = objections.some((objection) => objection.status === "denied") ? "denied" : "pending";
  const lines = objections.map(({ step, message }) => `Action ${step.index}: ${message}`);
  return {
    status,
    id: proposalId(objections.map(({ judged }) => judged)),
    message: [progress(results.length, total), ...lines].join("\n"),
    offenders: objections.map(({ step, judged }) => offenderOf(step.index, judged)),
    results,
  };
}

function end(step: Step, outcome: CallResult | Objection): void {
  step.report?.end(outcome);
  step.report = undefined;
}

/** An earlier action may have changed the disk, so each goes through the gate as it starts. */
async function clearStep(step: Step, { keeper, options }: Proposing): Promise<Clearing> {
  const { action, approval } = step;
  step.approval = undefined;
  const concluded = approval && (await conclude(keeper, action, approval, options.signal));
  return concluded ?? clearSubject(keeper, action, { ...options, onAsk: step.report?.asked });
}

async function carryOut(
  steps: readonly Step[],
  proposing: Proposing,
  results: (Done | Failed)[],
): Promise<ProposalResult> {
  const objections = await proposing.holding(admitProposal(steps, proposing));
  for (const objection of objections) end(objection.step, objection);
  if (objections.length > 0) return stopped(objections, results, steps.length);

  for (const step of steps) {
    const { action, index } = step;
    // The store answers without leaving the event loop, so a long list would hold up all else, its cancellation too.
    if (index > 0) await nextTurn();
    step.report ??= proposing.report(action);
    const clearing = await proposing.holding(clearStep(step, proposing));
    const result = await finish(action, clearing, proposing.options.signal);
    end(step, result);
    if (result.status === "denied" || result.status === "pending") {
      return stopped([{ ...result, step, judged: clearing.judged }], results, steps.length);
    }
    results.push(result);
    const isLast = index === steps.length - 1;
    const fault = result.status === "failed" ? result.message : !isLast && action.executor.faultIn?.(result.output);
    if (fault) {
      return { status: "failed", message: `${progress(index + 1, steps.length)}\nAction ${index}: ${fault}`, results };
    }
  }
  return { status: "done", results };
}

const NEVER_STARTED = "it was approved, but its proposal stopped before it";

/** Admits a whole list, and then runs it in order. It never rejects. */
export async function submitProposal(actions: readonly Action[], proposing: Proposing): Promise<ProposalResult> {
  const steps = actions.map((action, index): Step => ({ action, index }));
  const results: (Done | Failed)[] = [];
  const result = await carryOut(steps, proposing, results).catch((error): ProposalResult => {
    const message = `${progress(results.length, steps.length)}\n${brokenGate(error).message}`;
    return { status: "denied", id: proposalId([]), message, offenders: [], results };
  });
  for (const step of steps) {
    end(step, { status: "denied", message: "Its proposal stopped before it." });
    if (!step.approval) continue;
    const { asked, settlement } = step.approval;
    // Where the store fails here, the action has still not run.
    const unused = proposing.keeper.settle(asked, { ...unanswered(NEVER_STARTED), by: settlement.by });
    await proposing.holding(unused).catch(() => undefined);
  }
  return result;
}
