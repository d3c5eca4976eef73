import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, type LedgerRow, readPage } from "../ledger/query.js";
import type { Database, Sql } from "../store/database.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";
import type { Link } from "./link.js";

const MAX_BATCH = 200;

/** In UTF-8 a batch of this many characters still fits the daemon's limit on a message. */
const MAX_BATCH_LENGTH = 2 ** 20;

/** The last entry that the team is known to hold. Where this lags, the team passes over what it has already. */
export const forwardedKey: RecordKey<number> = ["team", "forwarded"];

const forwardedOf = async (sql: Sql): Promise<number> => (await getRecord(sql, forwardedKey)) ?? 0;

export const undelivered = async (sql: Sql): Promise<number> =>
  Math.max(0, (await headOf(sql)).seq - (await forwardedOf(sql)));

/** An entry too large for any batch goes without its bulk, so that it does not hold up those behind it. */
function sendable(row: LedgerRow): Entry {
  const entry = entryOf(row);
  if (row.body.length <= MAX_BATCH_LENGTH) return entry;
  const { seq, time, prev, hash, kind, by, decision, agent, fingerprint, verdict } = entry;
  return { seq, time, prev, hash, kind, by, decision, agent, fingerprint, verdict, detail: { cut: true } };
}

/** Sends the oldest entries that the team lacks. Returns whether there were any. */
export async function forwardBatch(database: Database, link: Link, machine: string): Promise<boolean> {
  const rows = await readPage(database, { after: await forwardedOf(database) }, MAX_BATCH, "oldest");
  if (rows.length === 0) return false;
  let length = 0;
  const batch = rows.filter(({ body }, index) => {
    length += body.length;
    return index === 0 || length <= MAX_BATCH_LENGTH;
  });
  const { delivered } = await link.call("team.forward", { machine, entries: batch.map(sendable) });
  await database.transaction((sql) => putRecord(sql, forwardedKey, delivered));
  return true;
}
