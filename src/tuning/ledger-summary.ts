// The figures of `sallyport stats` and of the inbox's chart.
import { type Entry, happenedAt } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, type LedgerFilter, type LedgerRow, readPages } from "../ledger/query.js";
import { BoundedMap, remembered } from "../model/memory.js";
import type { Progress } from "../model/progress.js";
import { OUTCOMES, type Outcome, outcomeOf } from "../model/verdict.js";
import type { Sql } from "../store/database.js";
import { Summary } from "./summary.js";
import { Tally } from "./tally.js";
import { Endings } from "./withheld.js";

type Slot = Record<Outcome | "questions", number>;

/** A call that has asked, and may be judged again once it is answered. */
interface Open {
  readonly slot: Slot;
  isDenied?: boolean;
}

/** Every time zone's hours begin on a quarter of an hour. */
export const SLOT_MS = 15 * 60 * 1000;
const MAX_OPEN = 10_000;

const emptySlot = (): Slot => ({ allow: 0, contained: 0, ask: 0, deny: 0, questions: 0 });

/** Counts each call once, at the time when it was made. One that asked and was then refused counts as denied. */
export class LedgerSummary {
  readonly summary = new Summary();
  readonly agents = new Tally();
  readonly workspaces = new Tally();
  readonly endings = new Endings();
  readonly answers = { approved: 0, refused: 0 };
  unreadable = 0;
  private readonly slots = new Map<number, Slot>();
  private readonly open = new BoundedMap<string, Open>(MAX_OPEN);
  private readonly span: readonly [number, number];

  constructor({ since, until }: Pick<LedgerFilter, "since" | "until">) {
    this.span = [since ? Date.parse(since) : -Infinity, until ? Date.parse(until) : Infinity];
  }

  /** Oldest first. */
  addRows(rows: readonly LedgerRow[]): void {
    for (const row of rows) {
      try {
        this.add(entryOf(row));
      } catch {
        this.unreadable += 1;
      }
    }
  }

  between(from: number, before: number): Record<Outcome, number> {
    const sum = emptySlot();
    for (const [start, slot] of this.slots)
      for (const outcome of start >= from && start < before ? OUTCOMES : []) sum[outcome] += slot[outcome];
    return sum;
  }

  /** Calls and questions, by the day in this machine's time zone. */
  get days(): Map<string, { calls: number; questions: number }> {
    const days = new Map<string, { calls: number; questions: number }>();
    for (const [start, slot] of [...this.slots].sort(([a], [b]) => a - b)) {
      const day = remembered(days, new Date(start).toLocaleDateString("sv"), () => ({ calls: 0, questions: 0 }));
      for (const outcome of OUTCOMES) day.calls += slot[outcome];
      day.questions += slot.questions;
    }
    return days;
  }

  private add(entry: Entry): void {
    const { kind, decision, verdict, session, fingerprint, detail } = entry;
    const time = happenedAt(entry);
    if (time < this.span[0] || time > this.span[1]) return;
    if (kind === "outcome") this.endings.add(entry);
    if (kind === "answer" && detail?.person) this.answers[decision === "allow" ? "approved" : "refused"] += 1;
    if (kind !== "call" && kind !== "answer") return;
    const key = `${fingerprint} ${session}`;
    const open = decision === "ask" ? undefined : this.open.get(key);
    if (open && decision === "deny") this.deny(open, entry);
    // An answer that was left in the store has no verdict. The call is judged again, and that entry ends it.
    if (open && verdict) this.open.delete(key);
    // A call that passes on a person's "once" has been counted where it asked, if in another session.
    if (kind === "call" && !open && detail?.scope !== "once") this.count(entry, time, key);
  }

  private count({ call, verdict, agent = "", workspace = "" }: Entry, time: number, key: string): void {
    if (!call || !verdict) return;
    const slot = remembered(this.slots, time - (time % SLOT_MS), emptySlot);
    this.summary.add(call, verdict);
    this.agents.add(agent);
    this.workspaces.add(workspace);
    slot[outcomeOf(verdict)] += 1;
    if (verdict.decision !== "ask") return;
    slot.questions += 1;
    this.open.set(key, { slot });
  }

  private deny(open: Open, { by, detail }: Entry): void {
    if (open.isDenied) return;
    open.isDenied = true;
    for (const counts of [open.slot, this.summary.outcomes]) {
      counts.ask -= 1;
      counts.deny += 1;
    }
    this.summary.denied.add(`asked, and was refused by ${detail?.person ? "a person" : by}`);
  }
}

export async function summariseLedger(sql: Sql, filter: LedgerFilter, progress?: Progress): Promise<LedgerSummary> {
  const summary = new LedgerSummary(filter);
  const total = (await headOf(sql)).seq;
  // A joined machine's entry may have been delivered long after `until`.
  for await (const rows of readPages(sql, { ...filter, until: undefined, before: total + 1 })) {
    summary.addRows(rows);
    progress?.(rows.at(-1)?.seq ?? 0, total);
  }
  return summary;
}
