import { isBookkeeping } from "../analysis/tools.js";
import type { Situation } from "../gate/situation.js";
import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { type LedgerFilter, readableEntries, readPages } from "../ledger/query.js";
import type { Analysis } from "../model/effect.js";
import { BoundedMap, remembered } from "../model/memory.js";
import type { Progress } from "../model/progress.js";
import type { Facts } from "../policy/decide.js";
import type { Sql } from "../store/database.js";

/** Streams the ledger as it is when the call begins. */
export async function* entriesOf(sql: Sql, filter: LedgerFilter, progress?: Progress): AsyncGenerator<Entry[]> {
  const total = (await headOf(sql)).seq;
  for await (const rows of readPages(sql, { ...filter, before: total + 1 })) {
    yield readableEntries(rows);
    progress?.(rows.at(-1)?.seq ?? 0, total);
  }
}

/** What `decide` needs to judge an entry's recorded effects again. Undefined where the entry does not hold them all. */
export function recalled(
  { effects, judged, fingerprint = "", by }: Entry,
  { site }: Situation,
): [Analysis, Facts] | undefined {
  if (!effects || !judged || judged.cut) return undefined;
  const parts =
    judged.parts === undefined ? undefined : Array.from({ length: judged.parts }, () => ({ text: "", operator: "" }));
  return [
    { effects, parts },
    { site, fingerprint, sandbox: judged.sandbox, rejected: by === "rejection" },
  ];
}

/** A host's bookkeeping is recorded, but is never one of the gate's questions. */
export const isRoutine = ({ call, decision }: Entry): boolean =>
  decision === "allow" && isBookkeeping(call?.tool ?? "");

/** Remembers the last results of a costly function, in bounded memory. */
export function memoised<Result>(limit: number): (key: string, compute: () => Result) => Result {
  const results = new BoundedMap<string, Result>(limit);
  return (key, compute) => remembered(results, key, compute);
}
