// How the daemon reads much of the ledger, and goes on answering meanwhile.
import { setImmediate as breathe } from "node:timers/promises";
import { headOf } from "../../ledger/ledger.js";
import { type Verification, verifyLedger } from "../../ledger/verify.js";
import type { Database, Sql } from "../../store/database.js";
import type { StoredRow } from "./rows.js";

/** SQLite blocks the process while it reads, so a long scan goes by this many entries, with other work between. */
export const WINDOW = 500;

/** How long one call may go on reading what has not been read before. */
export class Patience {
  /** It has run out, so the result is of a part of the ledger. */
  partial: true | undefined;
  private readonly deadline: number;

  constructor(
    readonly signal: AbortSignal,
    withinMs = Infinity,
  ) {
    this.deadline = performance.now() + withinMs;
  }

  /** Lets other work run. */
  async lasts(): Promise<boolean> {
    await breathe();
    if (this.signal.aborted || performance.now() > this.deadline) this.partial = true;
    return !this.partial;
  }
}

/** The store, with other work let in before each read. */
export const breathing = (sql: Sql): Sql => ({
  all: (text, parameters) => breathe().then(() => sql.all(text, parameters)),
  run: (text, parameters) => sql.run(text, parameters),
});

export const rowsBetween = (sql: Sql, after: number, through: number): Promise<StoredRow[]> =>
  sql.all("SELECT seq, time, kind, body, hash FROM ledger WHERE seq > ? AND seq <= ? ORDER BY seq", [after, through]);

/** Returns how to get what is kept in memory about the ledger. It is made anew once a person has removed something. */
export function keptUntilRemoval<Kept>(sql: Sql, make: () => Kept): () => Promise<Kept> {
  const removals = "SELECT 1 FROM ledger WHERE seq > ? AND kind IN ('blank', 'prune') LIMIT 1";
  let last: { readonly head: number; readonly kept: Kept } | undefined;
  return async () => {
    const head = (await headOf(sql)).seq;
    const isStale = last && (head < last.head || (await sql.all(removals, [last.head])).length > 0);
    last = { head, kept: last && !isStale ? last.kept : make() };
    return last.kept;
  };
}

/** Returns how to verify the chain without holding up other calls. Those who ask meanwhile share one walk. */
export function verifier(database: Database): () => Promise<Verification> {
  let walk: Promise<Verification> | undefined;
  return () => {
    walk ??= verifyLedger(database, () => breathe()).finally(() => {
      walk = undefined;
    });
    return walk;
  };
}
