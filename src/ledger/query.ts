import type { Decision } from "../model/policy.js";
import type { Sql, SqlValue } from "../store/database.js";
import type { Entry, EntryKind } from "./entry.js";
import { headOf, plain } from "./ledger.js";

export interface LedgerFilter {
  /** ISO 8601 times in UTC. */
  readonly since?: string;
  readonly until?: string;
  readonly kind?: EntryKind;
  readonly decision?: Decision;
  readonly agent?: string;
  readonly workspace?: string;
  /** Text that occurs anywhere in the entry, in any letter case. */
  readonly text?: string;
  /** Only entries with a higher, or a lower, `seq`. */
  readonly after?: number;
  readonly before?: number;
}

export interface LedgerRow {
  readonly seq: number;
  readonly body: string;
  readonly hash: string;
}

const PAGE = 500;
const MAX_SCANNED = 10_000;

export const entryOf = ({ body, hash }: LedgerRow): Entry => Object.assign(JSON.parse(body) ?? {}, { hash });

/** Leaves out those that are damaged, which `verifyLedger` reports. */
export const readableEntries = (rows: readonly LedgerRow[]): Entry[] =>
  rows.flatMap((row) => {
    try {
      return entryOf(row);
    } catch {
      return [];
    }
  });

/** The entry as one line of JSON, without parsing it. */
export const lineOf = ({ body, hash }: LedgerRow): string => `${body.slice(0, -1)},"hash":"${hash}"}`;

/** One page of rows, from the oldest or from the newest. */
export function readPage(
  sql: Sql,
  filter: LedgerFilter,
  limit: number,
  from: "oldest" | "newest",
): Promise<LedgerRow[]> {
  const needle = filter.text && `%${JSON.stringify(filter.text).slice(1, -1).replace(/[!%_]/g, "!$&")}%`;
  const conditions: [string, SqlValue | undefined][] = [
    ["seq > ?", filter.after ?? 0],
    ["seq < ?", filter.before],
    ["time >= ?", filter.since],
    ["time <= ?", filter.until],
    ["kind = ?", filter.kind],
    ["decision = ?", filter.decision],
    ["agent = ?", filter.agent && plain(filter.agent)],
    ["workspace = ?", filter.workspace && plain(filter.workspace)],
    ["lower(body) LIKE lower(?) ESCAPE '!'", needle || undefined],
  ];
  const used = conditions.filter(([, value]) => value !== undefined);
  return sql.all<LedgerRow>(
    `SELECT seq, body, hash FROM ledger WHERE ${used.map(([clause]) => clause).join(" AND ")}
      ORDER BY seq ${from === "oldest" ? "ASC" : "DESC"} LIMIT ?`,
    [...used.map(([, value]) => value ?? null), limit],
  );
}

/** Every matching row, oldest first, a page at a time, so that memory stays flat and no one read takes long. */
export async function* readPages(sql: Sql, filter: LedgerFilter = {}): AsyncGenerator<LedgerRow[]> {
  for (let after = filter.after ?? 0; ; ) {
    const last = Math.min((await headOf(sql)).seq, (filter.before ?? Infinity) - 1);
    if (after >= last) return;
    const through = Math.min(last, after + MAX_SCANNED);
    const rows = await readPage(sql, { ...filter, after, before: through + 1 }, PAGE, "oldest");
    if (rows.length > 0) yield rows;
    after = rows[PAGE - 1]?.seq ?? through;
  }
}
