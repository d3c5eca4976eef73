import { recording } from "../ledger/ledger.js";
import { randomId, sha256 } from "../platform/hash.js";
import type { Database } from "../store/database.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";
import { AccessError } from "./faults.js";
import type { SignIn, TokenTerms } from "./protocol.js";
import { addToken, holderOf, isLive } from "./tokens.js";

const LINK_LIFETIME_MS = 60 * 60 * 1000;
const BROWSER_LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;

/** Whom a link signs in: a person at the terminal, or the token that asked for it, which it never outlives. */
export interface Invitee extends Omit<TokenTerms, "kind"> {
  readonly id?: string;
  readonly expires?: number;
}

/** Where the daemon that started last can be reached. */
export const inboxUrlKey: RecordKey<string> = ["daemon", "url"];

const linkKey = (secret: string): RecordKey<Invitee> => ["sign-in", sha256(secret)];

/** The secret is in the fragment, which a browser sends to no server and no proxy's log. */
export async function makeLink(database: Database, url: string, invitee: Invitee): Promise<string> {
  const secret = `sallyport_${randomId(16)}`;
  await recording(database, async (sql, append) => {
    await putRecord(sql, linkKey(secret), invitee, LINK_LIFETIME_MS);
    await append({ kind: "token", by: holderOf(invitee), detail: { act: "sign-in link" } });
  });
  return `${url}/#signin=${secret}`;
}

/** Spends a link, for an operator's token in the invitee's name. */
export async function signIn(database: Database, secret: string): Promise<SignIn["result"]> {
  const usedUp = new AccessError(
    "unauthenticated",
    'This link is used up or too old. "sallyport token link" makes another.',
  );
  // Before the transaction, so that a stranger never takes the writers' lock.
  const invitee = await getRecord(database, linkKey(secret));
  if (!invitee) throw usedUp;
  return recording(database, async (sql, append) => {
    const { id, name, expires = Infinity } = invitee;
    if (!(await deleteRecord(sql, linkKey(secret))) || (id !== undefined && !(await isLive(sql, id)))) throw usedUp;
    const lifetimeMs = Math.min(BROWSER_LIFETIME_MS, expires - Date.now());
    const { token } = await addToken(sql, append, { ...invitee, kind: "operator" }, holderOf(invitee), lifetimeMs);
    return { token, name };
  });
}
