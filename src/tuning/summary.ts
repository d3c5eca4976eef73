import { isBookkeeping } from "../analysis/tools.js";
import { judge } from "../gate/judge.js";
import { summarise } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller, Situation } from "../gate/situation.js";
import { causeOf, type RecordedVerdict } from "../ledger/entry.js";
import type { LedgerFilter } from "../ledger/query.js";
import type { ToolCall } from "../model/call.js";
import type { Progress } from "../model/progress.js";
import { type Outcome, outcomeOf } from "../model/verdict.js";
import type { Sql } from "../store/database.js";
import { entriesOf, memoised } from "./rejudge.js";
import { Tally } from "./tally.js";
import { readTranscript } from "./transcripts.js";
import { Endings } from "./withheld.js";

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

export interface LedgerSummary {
  readonly summary: Summary;
  readonly agents: Tally;
  readonly workspaces: Tally;
  readonly endings: Endings;
  readonly answers: { approved: number; refused: number };
  /** Calls and questions, by the day in UTC. */
  readonly days: Map<string, { calls: number; questions: number }>;
}

export async function summariseLedger(sql: Sql, filter: LedgerFilter, progress?: Progress): Promise<LedgerSummary> {
  const result: LedgerSummary = {
    summary: new Summary(),
    agents: new Tally(),
    workspaces: new Tally(),
    endings: new Endings(),
    answers: { approved: 0, refused: 0 },
    days: new Map(),
  };
  for await (const entries of entriesOf(sql, filter, progress)) {
    for (const entry of entries) {
      const { kind, decision, call, verdict, agent = "", workspace = "", time, detail } = entry;
      if (kind === "outcome") result.endings.add(entry);
      if (kind === "answer" && detail?.person) result.answers[decision === "allow" ? "approved" : "refused"] += 1;
      // A call that passes on a person's "once" has been counted where it asked.
      if (kind !== "call" || !call || !verdict || detail?.scope === "once") continue;
      result.summary.add(call, verdict);
      result.agents.add(agent);
      result.workspaces.add(workspace);
      const { calls = 0, questions = 0 } = result.days.get(time.slice(0, 10)) ?? {};
      result.days.set(time.slice(0, 10), { calls: calls + 1, questions: questions + Number(decision === "ask") });
    }
  }
  return result;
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
