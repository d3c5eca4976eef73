import { setImmediate as breathe } from "node:timers/promises";
import { summarise } from "../gate/judged-call.js";
import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, type LedgerFilter, readPage } from "../ledger/query.js";
import { type Verification, verifyLedger } from "../ledger/verify.js";
import { visible } from "../model/text.js";
import { outcomeOf } from "../model/verdict.js";
import type { Database, Sql } from "../store/database.js";
import type { HistoryQuery, HistoryRow, Outcome, ResultOf } from "./protocol.js";

/** SQLite blocks the process while it reads, so a long scan goes by this many entries, with other work between. */
const WINDOW = 2000;

const WIRE_NAMES = { allow: "allowed", contained: "contained", ask: "asked", deny: "denied" } as const;

export const wireOutcome = (verdict: Parameters<typeof outcomeOf>[0]): Outcome => WIRE_NAMES[outcomeOf(verdict)];

/** Ranges of the ledger, from the newest back. Neither end is part of a range. */
export async function* windowsBack(sql: Sql, from = Infinity): AsyncGenerator<{ after: number; before: number }> {
  for (let before = Math.min(from, (await headOf(sql)).seq + 1); before > 1; before -= WINDOW) {
    yield { after: Math.max(0, before - WINDOW - 1), before };
    await breathe();
  }
}

function rowOf(entry: Entry): HistoryRow {
  const { call, detail = {}, decision, verdict } = entry;
  const particulars = Object.values(detail).filter((value) => typeof value === "string");
  return {
    summary: call ? summarise(call) : visible(particulars.join(" ")),
    outcome: decision && wireOutcome({ decision, contained: verdict?.contained }),
    entry,
  };
}

export async function listHistory(
  sql: Sql,
  { limit = 50, before, ...filter }: HistoryQuery & LedgerFilter,
  signal: AbortSignal,
): Promise<ResultOf<"history.list">> {
  const found = [];
  for await (const window of windowsBack(sql, before)) {
    found.push(...(await readPage(sql, { ...filter, ...window }, limit + 1 - found.length, "newest")));
    if (found.length > limit || signal.aborted) break;
  }
  const page = found.slice(0, limit);
  return { rows: page.map(entryOf).map(rowOf), next: found.length > limit ? page.at(-1)?.seq : undefined };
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
