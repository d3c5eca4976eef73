import { headOf } from "../../ledger/ledger.js";
import { BoundedMap, remembered } from "../../model/memory.js";
import type { Outcome } from "../../model/verdict.js";
import type { Sql } from "../../store/database.js";
import { LedgerSummary, SLOT_MS } from "../../tuning/ledger-summary.js";
import type { Counts, HistoryStats, Period } from "../protocol.js";
import { type Patience, rowsBetween, WINDOW } from "./reading.js";

const MAX_CAUSES = 10;
const MAX_KEPT = 8;

const SPANS: Readonly<Record<Period, { readonly count: number; readonly unit: Intl.DateTimeFormatOptions }>> = {
  // The offset tells apart the hour that comes twice when the clocks go back.
  day: { count: 24, unit: { hour: "numeric", timeZoneName: "shortOffset" } },
  week: { count: 7, unit: { day: "numeric" } },
  month: { count: 30, unit: { day: "numeric" } },
};

const countsOf = ({ allow, contained, ask, deny }: Record<Outcome, number>): Counts => ({
  allowed: allow,
  contained,
  asked: ask,
  denied: deny,
});

/** When each of the period's hours or days begins in the time zone, oldest first. */
function startsOf(period: Period, timeZone: string): number[] {
  const { count, unit } = SPANS[period];
  const { format } = new Intl.DateTimeFormat("en", { ...unit, timeZone });
  const starts: number[] = [];
  for (let time = Date.now() - (Date.now() % SLOT_MS); starts.length < count; time -= SLOT_MS) {
    if (format(time) !== format(time - SLOT_MS)) starts.unshift(time);
  }
  return starts;
}

/** By halving, since times have no index. */
async function lastSeqBefore(sql: Sql, time: string, head: number): Promise<number> {
  let [low, high] = [0, head];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const [row] = await sql.all<{ time: string }>("SELECT time FROM ledger WHERE seq <= ? ORDER BY seq DESC LIMIT 1", [
      middle,
    ]);
    [low, high] = row && row.time >= time ? [low, middle - 1] : [middle, high];
  }
  return low;
}

/** The figures of `sallyport stats` for a period. They are kept, so that a second look reads only what is new. */
export class Charts {
  private readonly kept = new BoundedMap<string, { readonly summary: LedgerSummary; through: number }>(MAX_KEPT);

  constructor(private readonly sql: Sql) {}

  async of(period: Period, timeZone: string, patience: Patience): Promise<HistoryStats> {
    const starts = startsOf(period, timeZone);
    const summary = await this.summarySince(new Date(starts[0] ?? 0).toISOString(), patience);
    const { outcomes, asked } = summary.summary;
    return {
      buckets: starts.map((start, index) => ({
        start: new Date(start).toISOString(),
        ...countsOf(summary.between(start, starts[index + 1] ?? Infinity)),
      })),
      totals: countsOf(outcomes),
      causes: asked.top(MAX_CAUSES).map(({ text, count, note = "" }) => ({ cause: text, count, example: note })),
      partial: patience.partial,
    };
  }

  private async summarySince(since: string, patience: Patience): Promise<LedgerSummary> {
    const head = (await headOf(this.sql)).seq;
    const through = await lastSeqBefore(this.sql, since, head);
    const kept = remembered(this.kept, since, () => ({ summary: new LedgerSummary({ since }), through }));
    while (kept.through < head) {
      const last = Math.min(head, kept.through + WINDOW);
      const rows = await rowsBetween(this.sql, kept.through, last);
      // Another call may have counted the same rows meanwhile.
      kept.summary.addRows(rows.filter(({ seq }) => seq > kept.through));
      kept.through = Math.max(kept.through, last);
      if (kept.through < head && !(await patience.lasts())) break;
    }
    return kept.summary;
  }
}
