import { summarise } from "../gate/judged-call.js";
import { causeOf, type Entry } from "../ledger/entry.js";
import type { Decision } from "../model/policy.js";
import type { Sql } from "../store/database.js";
import { windowsBack, wireOutcome } from "./history.js";
import type { HistoryStats, Outcome, Period } from "./protocol.js";

const HOUR_MS = 60 * 60 * 1000;
const MAX_CAUSES = 10;

const SPANS: Readonly<Record<Period, { readonly count: number; readonly stepMs: number }>> = {
  day: { count: 24, stepMs: HOUR_MS },
  week: { count: 7, stepMs: 24 * HOUR_MS },
  month: { count: 30, stepMs: 24 * HOUR_MS },
};

/** Inside a JSON string the quotes would be escaped, so no command's text can pass for the verdict. */
const CALLS = `SELECT time, kind, decision,
    CASE WHEN decision = 'allow' AND body LIKE '%"verdict":{"decision":"allow","contained":true%' THEN 1 ELSE 0 END AS contained,
    CASE WHEN decision = 'ask' THEN body END AS body
  FROM ledger WHERE seq > ? AND seq < ?`;

interface Row {
  readonly time: string;
  readonly kind: string;
  readonly decision: Decision | null;
  readonly contained: number;
  readonly body: string | null;
}

const noCounts = (): Record<Outcome, number> => ({ allowed: 0, contained: 0, asked: 0, denied: 0 });

export async function historyStats(sql: Sql, period: Period, signal: AbortSignal): Promise<HistoryStats> {
  const { count, stepMs } = SPANS[period];
  const first = (Math.floor(Date.now() / stepMs) - count + 1) * stepMs;
  const buckets = Array.from({ length: count }, (_, index) => ({
    start: new Date(first + index * stepMs).toISOString(),
    ...noCounts(),
  }));
  const totals = noCounts();
  const causes = new Map<string, { cause: string; count: number; example: string }>();

  function tally({ time, kind, decision, contained, body }: Row): void {
    const bucket = buckets[Math.floor((Date.parse(time) - first) / stepMs)];
    if (!bucket || kind !== "call" || decision === null) return;
    const outcome = wireOutcome({ decision, contained: contained === 1 });
    bucket[outcome] += 1;
    totals[outcome] += 1;
    if (body === null) return;
    const entry: Entry = JSON.parse(body);
    const cause = entry.verdict ? causeOf(entry.verdict) : "";
    const known = causes.get(cause) ?? { cause, count: 0, example: entry.call ? summarise(entry.call) : "" };
    causes.set(cause, { ...known, count: known.count + 1 });
  }

  for await (const { after, before } of windowsBack(sql)) {
    const rows = await sql.all<Row>(CALLS, [after, before]);
    rows.forEach(tally);
    if (signal.aborted || rows.some(({ time }) => Date.parse(time) < first)) break;
  }
  return { buckets, totals, causes: [...causes.values()].sort((a, b) => b.count - a.count).slice(0, MAX_CAUSES) };
}
