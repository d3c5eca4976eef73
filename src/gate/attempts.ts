import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, readPage } from "../ledger/query.js";
import { randomId } from "../model/hash.js";
import type { Sql } from "../store/database.js";

/**
 * Names one hook call, which two processes may both come to judge: a slow resident one, and the cold hook that the
 * client falls back to. The name starts with the ledger's length, so that only later entries need to be searched.
 */
export const newAttempt = async (sql: Sql): Promise<string> => `${(await headOf(sql)).seq}-${randomId()}`;

/** The entry that the other process has written for this attempt and this call. */
export async function earlierEntry(sql: Sql, attempt: string, fingerprint: string): Promise<Entry | undefined> {
  const rows = await readPage(sql, { after: Number.parseInt(attempt, 10) || 0, text: attempt }, 8, "oldest");
  return rows.map(entryOf).find((entry) => entry.attempt === attempt && entry.fingerprint === fingerprint);
}
