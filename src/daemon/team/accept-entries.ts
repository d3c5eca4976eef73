import type { Draft, Entry } from "../../ledger/entry.js";
import { recording } from "../../ledger/ledger.js";
import { visible } from "../../model/text.js";
import type { Database } from "../../store/database.js";
import { getRecord, putRecord, type RecordKey } from "../../store/records.js";
import { type Member, teamFingerprint, teamName, teamPath } from "./member.js";

/** By the machine alone, so that a new token for it repeats nothing. */
const deliveredKey = ({ machine }: Member): RecordKey<number> => ["team-delivered", machine];

/** Every name is marked as the machine's, so that it cannot write an entry that passes for an operator's. */
function draftOf(member: Member, { seq, time, hash, prev: _prev, ...entry }: Entry): Draft {
  const { by, agent, session, workspace, fingerprint, verdict, detail } = entry;
  return {
    ...entry,
    by: teamName(member, by),
    agent: agent && teamName(member, agent),
    session: session && teamName(member, session),
    workspace: workspace && teamPath(member, workspace),
    fingerprint: fingerprint && teamFingerprint(member, fingerprint),
    verdict: verdict && { ...verdict, reasons: verdict.reasons.map(visible) },
    detail: { ...detail, origin: { token: member.name, seq, time, hash } },
  };
}

/** Appends those of a machine's entries that are new. The mark moves in the same transaction, so each lands once. */
export function acceptEntries(database: Database, member: Member, entries: readonly Entry[]): Promise<number> {
  return recording(database, async (sql, append) => {
    let delivered = (await getRecord(sql, deliveredKey(member))) ?? 0;
    for (const entry of entries) {
      if (entry.seq <= delivered) continue;
      await append(draftOf(member, entry));
      delivered = entry.seq;
    }
    await putRecord(sql, deliveredKey(member), delivered);
    return delivered;
  });
}
