import type { Checkpoint } from "../ledger/checkpoint.js";
import type { Entry } from "../ledger/entry.js";
import { entryOf, type LedgerRow } from "../ledger/query.js";
import { randomId } from "../platform/hash.js";
import { askedKeys } from "../policy/decide.js";
import type { Sql } from "../store/database.js";
import { decidedWith, type JudgedCall } from "./judged-call.js";

/**
 * Names one hook call, which two processes may both come to judge: a slow resident one, and the cold hook that the
 * client falls back to. The name starts with an earlier length of the ledger, so that only later entries need to be searched.
 */
export const newAttempt = ({ seq }: Checkpoint): string => `${seq}-${randomId()}`;

/** The entry that the other process has written for this attempt and this call. */
async function earlierEntry(sql: Sql, attempt: string, fingerprint: string): Promise<Entry | undefined> {
  const rows = await sql.all<LedgerRow>(
    "SELECT seq, body, hash FROM ledger WHERE seq > ? AND body LIKE ? ORDER BY seq",
    [Number.parseInt(attempt, 10) || 0, `%"attempt":"${attempt}"%`],
  );
  return rows.map(entryOf).findLast((entry) => entry.attempt === attempt && entry.fingerprint === fingerprint);
}

/** The outcome that another process reached for the same attempt, having spent and counted what it needed. */
export async function repeat(
  sql: Sql,
  attempt: string,
  judged: JudgedCall,
): Promise<{ judged: JudgedCall; entry: Entry } | undefined> {
  const { verdict } = judged;
  const entry = await earlierEntry(sql, attempt, verdict.fingerprint);
  if (entry?.decision === verdict.decision) return { judged, entry };
  const spentThere =
    entry?.decision === "allow" &&
    verdict.decision === "ask" &&
    (entry.detail?.scope === "once" || verdict.override === "budget");
  if (!spentThere) return undefined;
  const approval = { by: entry.by, asked: askedKeys(verdict), team: judged.facts.joined };
  return { judged: decidedWith(judged, { approval }), entry };
}
