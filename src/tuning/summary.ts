import { isBookkeeping } from "../analysis/tools.js";
import { judge } from "../gate/judge.js";
import { summarise } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller, Situation } from "../gate/situation.js";
import { causeOf, type RecordedVerdict } from "../ledger/entry.js";
import type { ToolCall } from "../model/call.js";
import type { Progress } from "../model/progress.js";
import { type Outcome, outcomeOf } from "../model/verdict.js";
import { memoised } from "./rejudge.js";
import { Tally } from "./tally.js";
import { readTranscript } from "./transcripts.js";

/** How a run of calls came out. */
export class Summary {
  readonly outcomes: Record<Outcome, number> = { allow: 0, contained: 0, ask: 0, deny: 0 };
  readonly asked = new Tally();
  readonly denied = new Tally();
  calls = 0;

  add(call: ToolCall, verdict: RecordedVerdict): void {
    this.calls += 1;
    this.outcomes[outcomeOf(verdict)] += 1;
    if (verdict.decision !== "allow")
      (verdict.decision === "ask" ? this.asked : this.denied).add(causeOf(verdict), summarise(call, 140));
  }
}

/** Judges the calls in agents' own transcripts against the disk as it is today. It runs and records nothing. */
export async function summariseTranscripts(
  keeper: Keeper,
  caller: Caller,
  files: readonly string[],
  progress?: Progress,
): Promise<{ summary: Summary; unread: number }> {
  const summary = new Summary();
  const situations = memoised<Promise<Situation>>(8);
  let unread = 0;
  for (const [index, file] of files.entries()) {
    for await (const { call, startDir = caller.startDir } of readTranscript(file)) {
      if (!call) unread += 1;
      if (!call || isBookkeeping(call.tool)) continue;
      const situation = await situations(startDir, () => keeper.situation({ ...caller, startDir }));
      const judged = await judge(keeper.database, situation, call);
      summary.add(judged.call, judged.verdict);
      progress?.(index, files.length);
    }
  }
  return { summary, unread };
}
