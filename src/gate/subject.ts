import { readCall } from "../analysis/call.js";
import { analyseCall, refusal } from "../analysis/tools.js";
import type { ParsedCall, ToolCall } from "../model/call.js";
import { unlessAborted } from "../platform/abort.js";
import type { Claim } from "./claim.js";
import { type Analyser, judge } from "./judge.js";
import type { JudgedCall } from "./judged-call.js";
import type { Keeper } from "./keeper.js";
import { CANCELLED } from "./messages.js";
import type { Adviser } from "./opinions.js";
import type { Caller, Situation } from "./situation.js";

/** One frozen call, which can be judged again whenever time has passed. */
export interface Subject {
  readonly keeper: Keeper;
  readonly call: ParsedCall;
  /** As things are now, or in a situation that was gathered for several calls. */
  judge(claim?: Claim, situation?: Situation): Promise<JudgedCall>;
}

export interface Judging {
  readonly analyse?: Analyser;
  readonly advisers?: readonly Adviser[];
  /** The application's own code may hang, and must not keep a cancelled call waiting. */
  readonly signal?: AbortSignal;
}

/** Copies the call at once, so that nothing done to the original later reaches the verdict or the run. */
export function subjectOf(keeper: Keeper, caller: () => Caller, given: ToolCall, judging: Judging = {}): Subject {
  const { analyse = analyseCall, advisers, signal } = judging;
  const { call, problem } = readCall(given, caller().startDir);
  const analyser: Analyser = (read, context) =>
    problem === undefined ? unlessAborted(analyse(read, context), signal, () => refusal(CANCELLED)) : refusal(problem);
  return {
    keeper,
    call,
    judge: async (claim, situation) =>
      judge(keeper.database, situation ?? (await keeper.situation(caller())), call, analyser, { advisers, claim }),
  };
}
