// An editor may run the hooks of several hosts for one call. It takes the strictest answer, so one of them judges.
import type { HostEvent } from "../hosts/adapter.js";
import type { Guest, Host } from "../hosts/host.js";
import { GUESTS } from "../hosts/list.js";
import type { JsonObject } from "../model/json.js";
import { canonicalJson, sha256 } from "../platform/hash.js";
import type { Database } from "../store/database.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";

/** Longer than the first hook may wait for an answer. */
const CLAIM_MS = 10 * 60_000;

export const guestOf = (host: Host, payload: JsonObject): Guest | undefined =>
  host.hasGuests ? GUESTS.find((guest) => guest.sends(payload)) : undefined;

/** Whether another host's hook has taken this call. If none has, this one does. */
export function isTaken(database: Database, { name }: Host, event: HostEvent): Promise<boolean> | false {
  if (event.kind !== "before" || event.id === undefined) return false;
  const key: RecordKey<string> = ["guest-call", sha256(canonicalJson([event.session, event.id, event.call]))];
  return database.transaction(async (sql) => {
    const taker = await getRecord(sql, key);
    if (taker !== undefined && taker !== name) return deleteRecord(sql, key);
    await putRecord(sql, key, name, CLAIM_MS);
    return false;
  });
}
