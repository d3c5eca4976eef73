import { setImmediate as nextTurn } from "node:timers/promises";
import type { Channel } from "../gate/channels/channel.js";
import type { Keeper } from "../gate/keeper.js";
import { type Objection, Proposal, proposalId } from "../gate/proposal.js";
import type { Caller } from "../gate/situation.js";
import { remembered } from "../model/memory.js";
import { type Action, run } from "./action.js";
import type { CallReport } from "./call-report.js";
import { brokenGate, type Done, type Failed, type Offender, type ProposalResult } from "./results.js";

export const MAX_ACTIONS = 1000;

/** What a proposal is carried out with. */
export interface Proposing {
  readonly keeper: Keeper;
  readonly channel: Channel & { readonly signal: AbortSignal };
  caller(): Caller;
  /** Emits the action's `start`. */
  report(action: Action): CallReport;
  /** Keeps the store open until the work is over. */
  holding<Result>(work: Promise<Result>): Promise<Result>;
}

function offenderOf(objection: Objection): Offender {
  const { verdict, policy } = objection.judged;
  return {
    index: objection.index,
    fingerprint: verdict.fingerprint,
    required: verdict.required,
    granted: policy.tier,
    decision: verdict.decision === "ask" ? "ask" : "deny",
    ...(objection.status === "pending" && { asking: objection.request.asking }),
  };
}

const progress = (ran: number, total: number): string =>
  ran === 0 ? "Nothing in the proposal ran." : `The first ${ran} of ${total} actions ran, and the rest did not.`;

function stopped(objections: readonly Objection[], results: readonly (Done | Failed)[], total: number): ProposalResult {
  const status = objections.some((objection) => objection.status === "denied") ? "denied" : "pending";
  const lines = objections.map(({ index, message }) => `Action ${index}: ${message}`);
  return {
    status,
    id: proposalId(objections),
    message: [progress(results.length, total), ...lines].join("\n"),
    offenders: objections.map(offenderOf),
    results,
  };
}

/** Admits a whole list, and then runs it in order. It never rejects. */
export async function submitProposal(actions: readonly Action[], proposing: Proposing): Promise<ProposalResult> {
  const { keeper, channel, caller, holding } = proposing;
  const results: (Done | Failed)[] = [];
  const reports = new Map<number, CallReport>();
  const reportOf = (index: number): CallReport =>
    remembered(reports, index, () => proposing.report(actions[index] as Action));
  const end = (index: number, outcome: Parameters<CallReport["end"]>[0]): void => {
    reportOf(index).end(outcome);
    reports.delete(index);
  };
  const proposal = new Proposal(keeper, caller, actions, {
    ...channel,
    onAsk: (index, request) => reportOf(index).asked(request),
  });

  async function carryOut(): Promise<ProposalResult> {
    const objections = await holding(proposal.admit());
    for (const objection of objections) end(objection.index, objection);
    if (objections.length > 0) return stopped(objections, results, actions.length);

    for (const [index, action] of actions.entries()) {
      // The store answers without leaving the event loop, so a long list would hold up all else, its cancellation too.
      if (index > 0) await nextTurn();
      reportOf(index);
      const cleared = await holding(proposal.clear(index));
      if (cleared.status !== "cleared") {
        end(index, cleared);
        return stopped([{ ...cleared, index }], results, actions.length);
      }
      const result = await run(action, cleared.clearance, channel.signal);
      end(index, result);
      results.push(result);
      const isLast = index === actions.length - 1;
      const fault = result.status === "failed" ? result.message : !isLast && action.executor.faultIn?.(result.output);
      const message = `${progress(index + 1, actions.length)}\nAction ${index}: ${fault}`;
      if (fault) return { status: "failed", message, results };
    }
    return { status: "done", results };
  }

  const result = await carryOut().catch((error): ProposalResult => {
    const message = `${progress(results.length, actions.length)}\n${brokenGate(error).message}`;
    return { status: "denied", id: proposalId([]), message, offenders: [], results };
  });
  for (const index of reports.keys()) end(index, { status: "denied", message: "Its proposal stopped before it." });
  // Where the store fails here, nothing more has run.
  await holding(proposal.release()).catch(() => undefined);
  return result;
}
