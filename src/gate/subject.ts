import { readCall } from "../analysis/call.js";
import { analyseCall, refusal } from "../analysis/tools.js";
import type { ParsedCall, ToolCall } from "../model/call.js";
import { unlessAborted } from "../platform/abort.js";
import { type CallHook, hookFor } from "./call-hook.js";
import { CANCELLED } from "./channels/prompt.js";
import { type Analyser, judge } from "./judge.js";
import type { JudgedCall } from "./judged-call.js";
import type { Keeper } from "./keeper.js";
import type { Caller, Situation } from "./situation.js";

/** One frozen call, which can be judged again whenever time has passed. */
export interface Subject {
  readonly call: ParsedCall;
  /** As things are now, or in a situation that was gathered for several calls. */
  judge(situation?: Situation): Promise<JudgedCall>;
}

export interface Judging {
  readonly analyse?: Analyser;
  readonly hook?: CallHook;
  /** Applies restrictions from outside the policy, such as a host's own rules, after the hook. */
  tighten?(judged: JudgedCall): JudgedCall;
  /** The application's own code may hang, and must not keep a cancelled call waiting. */
  readonly signal?: AbortSignal;
}

/** Copies the call at once, so that nothing done to the original later reaches the verdict or the run. */
export function subjectOf(keeper: Keeper, caller: () => Caller, given: ToolCall, judging: Judging): Subject {
  const { analyse = analyseCall, hook, tighten, signal } = judging;
  const { call, problem } = readCall(given, caller().startDir);
  const analyser: Analyser = (judged, context) =>
    problem === undefined
      ? unlessAborted(analyse(judged, context), signal, () => refusal(CANCELLED))
      : refusal(problem);
  const withHook = hook && hookFor(hook, signal);
  return {
    call,
    async judge(situation) {
      const plain = await judge(keeper.database, situation ?? (await keeper.situation(caller())), call, analyser);
      const judged = withHook ? await withHook(plain) : plain;
      return tighten?.(judged) ?? judged;
    },
  };
}
