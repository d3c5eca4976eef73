// Where a host shows a command again as it starts it, only the very text that was passed the first time goes through
// unjudged. So a rewrite that the host has ignored cannot run code outside the sandbox.
import type { Caller } from "../gate/situation.js";
import { canonicalJson, sha256 } from "../platform/hash.js";
import type { Sql } from "../store/database.js";
import { deleteRecord, putRecord, type RecordKey } from "../store/records.js";

const LIFETIME_MS = 12 * 60 * 60_000;

const keyOf = ({ session }: Caller, command: string): RecordKey<true> => [
  "passed",
  sha256(canonicalJson([session, command])),
];

export const notePassed = (sql: Sql, caller: Caller, command: string): Promise<void> =>
  putRecord(sql, keyOf(caller, command), true, LIFETIME_MS);

export const wasPassed = (sql: Sql, caller: Caller, command: string): Promise<boolean> =>
  deleteRecord(sql, keyOf(caller, command));
