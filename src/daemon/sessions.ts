import { SESSION_LIFETIME_MS } from "../gate/remember.js";
import { type Caller, repositoryTierKey, sessionTierKey, type TierRecord } from "../gate/situation.js";
import { visible } from "../model/text.js";
import { lowerTier, type Tier } from "../model/tier.js";
import type { Sql, Transaction } from "../store/database.js";
import { listGrants } from "../store/grants.js";
import { getRecord, getRecords, putRecord, type RecordKey } from "../store/records.js";
import type { Daemon } from "./daemon.js";
import { AccessError } from "./faults.js";
import type { TokenInfo } from "./protocol.js";

/** With no name, an operator has prepared the session, and the first token to use it opens it. */
interface Owner {
  readonly name?: string;
  readonly renewed: number;
}

/** Longer than the session's grants, so that nobody inherits them. */
const OWNER_LIFETIME_MS = 4 * SESSION_LIFETIME_MS;

const ownerKey = (session: string): RecordKey<Owner> => ["session-owner", session];

/** The sessions of one token for which a person has set a tier. */
const tieredKey = (name: string): RecordKey<string[]> => ["tiered-sessions", name];

/** What a token's budget and its share of the queue are counted under. */
export const accountOf = ({ name }: Pick<TokenInfo, "name">): string => `token:${name}`;

export const ownerOf = async (sql: Sql, session: string): Promise<string | undefined> =>
  (await getRecord(sql, ownerKey(session)))?.name;

const setOwner = (sql: Transaction, session: string, name: string | undefined): Promise<void> =>
  putRecord(sql, ownerKey(session), { name, renewed: Date.now() }, OWNER_LIFETIME_MS);

async function noteTiered(sql: Transaction, name: string, session: string): Promise<void> {
  const sessions = (await getRecord(sql, tieredKey(name))) ?? [];
  if (!sessions.includes(session)) await putRecord(sql, tieredKey(name), [...sessions, session]);
}

/** A session that has grants and no record here is that of a hook or a library on this machine. */
async function isLocal(sql: Sql, session: string): Promise<boolean> {
  return (await listGrants(sql)).some((grant) => grant.scope === "session" && grant.session === session);
}

/** Makes a session the token's, whoever had it. */
export async function assign(sql: Transaction, name: string, session: string): Promise<void> {
  await setOwner(sql, session, name);
  if (await getRecord(sql, sessionTierKey(session))) await noteTiered(sql, name, session);
}

/** Makes a session the token's, unless it is another's. */
async function claim(sql: Transaction, name: string, session: string): Promise<void> {
  const owner = await getRecord(sql, ownerKey(session));
  if (owner ? (owner.name ?? name) !== name : await isLocal(sql, session)) {
    throw new AccessError("forbidden", `The session "${visible(session)}" belongs to another agent. Use another name.`);
  }
  await assign(sql, name, session);
}

/** Called before an operator sets a session's tier, so that it caps the owner's other sessions from the next call. */
export async function expectTier(sql: Transaction, session: string): Promise<void> {
  const name = await ownerOf(sql, session);
  if (name !== undefined) await noteTiered(sql, name, session);
}

/** Called before an operator grants to a session. One that has no grants yet is then open to a token. */
export async function expectGrant(sql: Transaction, session: string): Promise<void> {
  if (!(await getRecord(sql, ownerKey(session))) && !(await isLocal(sql, session)))
    await setOwner(sql, session, undefined);
}

/**
 * The lowest of a token's own tier and those set for any of its sessions, so that a new session name escapes nothing.
 * Of tiers that a person has set the later holds, so one that was set for `overriding` since then lifts the cap.
 */
async function lowestTier(
  sql: Sql,
  token: TokenInfo,
  tiered: readonly string[],
  overriding: readonly RecordKey<TierRecord>[],
): Promise<Tier | undefined> {
  if (tiered.length === 0) return token.tier;
  const records = await getRecords(sql, [...overriding, ...tiered.map(sessionTierKey)]);
  const since = Math.max(0, ...records.slice(0, overriding.length).map((record) => record?.seq ?? 0));
  return records.reduce(
    (cap, record) => (record && record.seq > since ? lowerTier(cap ?? record.tier, record.tier) : cap),
    token.tier,
  );
}

/** The cap on all of a token's sessions. */
export const tierCapOf = async (sql: Sql, token: TokenInfo): Promise<Tier | undefined> =>
  lowestTier(sql, token, (await getRecord(sql, tieredKey(token.name))) ?? [], []);

/** Who calls when a token names a session. An operator may use any session, and opens none. */
export async function openSession(
  { keeper, caller, site }: Daemon,
  token: TokenInfo,
  session: string,
): Promise<Caller> {
  const { database } = keeper;
  const { name, kind, role } = token;
  const keys = [ownerKey(session), sessionTierKey(session), tieredKey(name)] as const;
  const [owner, ownTier, tiered = []] = await getRecords(database, keys);
  const isSettled =
    owner?.name === name && Date.now() - owner.renewed < SESSION_LIFETIME_MS && (!ownTier || tiered.includes(session));
  if (kind === "agent" && !isSettled) await database.transaction((sql) => claim(sql, name, session));
  return {
    ...caller,
    agent: name,
    session,
    account: accountOf(token),
    roles: role === undefined ? caller.roles : [...(caller.roles ?? []), role],
    tierCap: await lowestTier(database, token, tiered, [repositoryTierKey(site.repository), sessionTierKey(session)]),
  };
}
