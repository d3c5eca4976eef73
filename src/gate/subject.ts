import { readCall } from "../analysis/call.js";
import { refusal } from "../analysis/tools.js";
import type { ParsedCall, ToolCall } from "../model/call.js";
import { type Analyser, assess } from "./assess.js";
import type { Assessment } from "./assessment.js";
import { type CallHook, hookFor } from "./call-hook.js";
import type { Keeper } from "./keeper.js";
import type { Caller, Situation } from "./situation.js";

/** One frozen call, which can be judged again whenever time has passed. */
export interface Subject {
  readonly call: ParsedCall;
  /** As things are now, or in a situation that was gathered for several calls. */
  judge(situation?: Situation): Promise<Assessment>;
}

export interface Judging {
  readonly analyse?: Analyser;
  readonly hook?: CallHook;
}

/** Copies the call at once, so that nothing done to the original later reaches the verdict or the run. */
export function subjectOf(keeper: Keeper, caller: () => Caller, given: ToolCall, { analyse, hook }: Judging): Subject {
  const { call, problem } = readCall(given, caller().startDir);
  const analyser = problem === undefined ? analyse : () => refusal(problem);
  const withHook = hook && hookFor(hook);
  return {
    call,
    async judge(situation) {
      const assessment = await assess(keeper.database, situation ?? (await keeper.situation(caller())), call, analyser);
      return withHook ? withHook(assessment) : assessment;
    },
  };
}
