// Keeping subagents to their roles, where a host says too little about who calls.
import type { Database, Sql } from "../store/database.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";

const LIFETIME_MS = 12 * 60 * 60 * 1000;

interface Subagent {
  readonly type: string;
  /** One, or one from each policy layer that names the type. */
  readonly role: string | readonly string[];
}

const keyOf = (session: string): RecordKey<Subagent[]> => ["subagents", session];

const atWork = async (sql: Sql, session: string): Promise<Subagent[]> => (await getRecord(sql, keyOf(session))) ?? [];

/** Where a host does not say which agent calls, these hold for every call of the session: any may be a subagent's. */
export const rolesAtWork = async (sql: Sql, session: string): Promise<string[]> =>
  (await atWork(sql, session)).flatMap(({ role }) => role);

export const startSubagent = (database: Database, session: string, subagent: Subagent): Promise<void> =>
  database.transaction(async (sql) =>
    putRecord(sql, keyOf(session), [...(await atWork(sql, session)), subagent], LIFETIME_MS),
  );

/** Ends one subagent of a type, or all. */
export function endSubagents(database: Database, session: string, type?: string): Promise<void> {
  return database.transaction(async (sql) => {
    const all = await atWork(sql, session);
    const ended = all.findIndex((subagent) => subagent.type === type);
    const left = type === undefined ? [] : all.filter((_, index) => index !== ended);
    if (left.length > 0) await putRecord(sql, keyOf(session), left, LIFETIME_MS);
    else await deleteRecord(sql, keyOf(session));
  });
}
