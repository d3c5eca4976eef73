import { timingSafeEqual } from "node:crypto";
import { type Append, recording } from "../ledger/ledger.js";
import { SallyportError, usage } from "../model/errors.js";
import { visible } from "../model/text.js";
import { randomId, sha256 } from "../platform/hash.js";
import type { Database, Sql, Transaction } from "../store/database.js";
import { deleteRecord, getRecord, listRecords, putRecord, type RecordKey } from "../store/records.js";
import { AccessError } from "./faults.js";
import type { SignOut, TokenInfo, TokenKind, TokenTerms } from "./protocol.js";

export type MintedToken = TokenInfo & { readonly token: string };
type StoredToken = TokenInfo & { readonly hash: string };

/** The prefix is one that redaction knows. The id only finds the record; the rest is the secret. */
const TOKEN = /^sallyport_([\da-f]{16})[\da-f]{48}$/;
const NAME = /^\w[\w.@-]{0,63}$/;

/** The tokens that `serve --json` prints are named for their kind, so a session outlives the daemon that opened it. */
const START_UP_NAMES: readonly string[] = ["agent", "operator"] satisfies TokenKind[];

const tokenKey = (id: string): RecordKey<StoredToken> => ["token", id];
const infoOf = ({ hash: _hash, ...info }: StoredToken): TokenInfo => info;

/** A token's holder, as the ledger names them. One that a person signed in with has that person's name already. */
export const holderOf = ({ name }: Pick<TokenTerms, "name">): string => (NAME.test(name) ? `token:${name}` : name);

export const notSignedIn = (): AccessError =>
  new AccessError(
    "unauthenticated",
    'The token is missing, wrong or revoked. Send it in the Authorization header, after "Bearer".',
  );

/** The token with this id, if it has this hash. */
export async function tokenProvedBy(sql: Sql, { id, hash }: SignOut): Promise<TokenInfo | undefined> {
  const stored = await getRecord(sql, tokenKey(id));
  return stored && timingSafeEqual(Buffer.from(stored.hash), Buffer.from(hash)) ? infoOf(stored) : undefined;
}

export async function authenticate(sql: Sql, token = ""): Promise<TokenInfo> {
  const [, id] = TOKEN.exec(token) ?? [];
  const known = id === undefined ? undefined : await tokenProvedBy(sql, { id, hash: sha256(token) });
  if (known) return known;
  throw notSignedIn();
}

export const isLive = async (sql: Sql, id: string): Promise<boolean> =>
  (await getRecord(sql, tokenKey(id))) !== undefined;

export async function listTokens(sql: Sql): Promise<TokenInfo[]> {
  const records = await listRecords(sql, tokenKey);
  return records.map(({ value }) => infoOf(value)).sort((a, b) => a.created - b.created);
}

/** Stores a new token's hash, with its ledger entry. The token itself is never seen again. */
export async function addToken(
  sql: Transaction,
  append: Append,
  { name, kind, role, tier }: TokenTerms,
  by: string,
  lifetimeMs?: number,
): Promise<MintedToken> {
  const id = randomId(8);
  const token = `sallyport_${id}${randomId(24)}`;
  const created = Date.now();
  const info: TokenInfo = { id, name, kind, role, tier, by, created, expires: lifetimeMs && created + lifetimeMs };
  await putRecord(sql, tokenKey(id), { ...info, hash: sha256(token) }, lifetimeMs);
  await append({ kind: "token", by, detail: { act: "mint", kind, name, role, tier, id } });
  return { ...info, token };
}

export function mintToken(
  database: Database,
  terms: TokenTerms,
  by: string,
  lifetimeMs?: number,
): Promise<MintedToken> {
  const { name } = terms;
  return recording(database, async (sql, append) => {
    if (!NAME.test(name)) {
      throw usage("A token's name is 1 to 64 letters, digits, dots, dashes, _ or @.");
    }
    if (START_UP_NAMES.includes(name) || (await listTokens(sql)).some((token) => token.name === name)) {
      throw usage(`The name "${name}" is taken. Choose another.`);
    }
    return addToken(sql, append, terms, by, lifetimeMs);
  });
}

export function mintStartUpTokens(
  database: Database,
  by: string,
): Promise<{ agentToken: string; operatorToken: string }> {
  return recording(database, async (sql, append) => {
    const mint = async (kind: TokenKind): Promise<string> =>
      (await addToken(sql, append, { name: kind, kind }, by)).token;
    return { agentToken: await mint("agent"), operatorToken: await mint("operator") };
  });
}

/** Revokes the token with this id, or every token with this name, the browsers signed in under it too. */
export function revokeTokens(database: Database, what: string, by: string): Promise<TokenInfo[]> {
  return recording(database, async (sql, append) => {
    const named = (await listTokens(sql)).filter(({ id, name }) => id === what || name === what);
    if (named.length === 0) {
      throw new SallyportError("not-found", `There is no token "${visible(what)}". "sallyport token list" shows them.`);
    }
    for (const { id, name, kind } of named) {
      await deleteRecord(sql, tokenKey(id));
      await append({ kind: "token", by, detail: { act: "revoke", kind, name, id } });
    }
    await sql.announce();
    return named;
  });
}
