// The queue. An asking is one time that a question is put. It has an id, and a request for each call that it is about.
// Under one id the requests only ever get fewer, so an answer to an id covers nothing that was not shown.
import type { ToolCall } from "../model/call.js";
import type { Effect } from "../model/effect.js";
import type { Ending } from "../model/ending.js";
import { SallyportError } from "../model/errors.js";
import type { Question } from "../model/question.js";
import type { Requirement, Tier } from "../model/tier.js";
import type { Risk } from "../model/verdict.js";
import { randomId } from "../platform/hash.js";
import { hasExited } from "../platform/liveness.js";
import type { Sql, SqlValue, Transaction } from "./database.js";
import { getRecord, putRecord, type RecordKey } from "./records.js";

/** Who put a question, and so whom its answer is for. */
export interface Asker {
  /** The asking's id. */
  readonly asking: string;
  readonly agent: string;
  readonly session: string;
  /** A digest of all the calls of a proposal that has several. */
  readonly list?: string;
  /** The call waits for the answer. Otherwise it is held: it was refused for now, and is to be made again. */
  readonly waits?: boolean;
  /** The session may be over before the answer comes, so the call may be made again in another. */
  readonly transient?: boolean;
}

/** A question for a person about one call. */
export interface Request extends Asker {
  readonly fingerprint: string;
  readonly required: Requirement;
  readonly granted: Tier;
  readonly call: ToolCall;
  /** A file tool's input with a tag for each secret, where it holds any. A diff then shows which of them change. */
  readonly tagged?: unknown;
  /** The call in one line, redacted and safe to show. */
  readonly summary: string;
  /** Absent from a request that an earlier version stored. */
  readonly question?: Question;
  readonly risk: Risk;
  readonly effects: readonly Effect[];
  /** The deciding ones first. */
  readonly reasons: readonly string[];
  /** The rules that "session" and "always" would save. */
  readonly rules: readonly string[];
  /** Whether those rules are enough for this call not to ask again. */
  readonly rulesSuffice: boolean;
  /** A key for each effect that asks. An approval holds for these, and not for what the call might do later. */
  readonly asked: readonly string[];
  readonly account?: string;
  readonly workspace: string;
  readonly repository: string;
  /** The `id` of the proposal that the call is held in. */
  readonly proposal?: string;
  /** How many runs of the call still need an approval. Only a proposal has more than one. */
  readonly runs: number;
  /** The `seq` of the ledger entry that asked. */
  readonly seq?: number;
  /** On a team's queue: the fingerprint that the joined machine's agent knows. */
  readonly localFingerprint?: string;
  /** Milliseconds since 1970. */
  readonly created: number;
  /** The deadline, after which no answer is taken. */
  readonly expires: number;
}

/** For each account, and for the agents on this machine, which have none. */
export const MAX_PENDING = 1000;
export const MAX_PENDING_IN_ALL = 10_000;
export const REQUEST_LIFETIME_MS = 24 * 60 * 60 * 1000;

export const newAskingId = (): string => `q${randomId(6)}`;

/** Names one request, for `sallyport approve` and its like. */
export const requestName = ({ fingerprint, asking }: Pick<Request, "fingerprint" | "asking">): string =>
  `${fingerprint}-${asking}`;

/** What a repeat of a call or a proposal has in common with the first time. */
export type Repeat = Pick<Request, "session" | "list" | "fingerprint">;

const repeatKey = ({ session, list, fingerprint }: Repeat): string => JSON.stringify([session, list ?? fingerprint]);

/** A request without its body, which may be large. */
export type Waiting = Pick<Request, "asking" | "fingerprint" | "session" | "expires">;

interface Row extends Omit<Waiting, "session"> {
  readonly repeat_key: string;
  /** The process that waits for the answer. */
  readonly waiter: string | null;
}

const ROW = "asking, fingerprint, repeat_key, waiter, expires";

/** A process that is killed takes nothing off the queue, so that is found out on reading. */
function lapseOf({ expires, waiter }: Row): Ending | undefined {
  if (expires <= Date.now()) return { why: "timed-out" };
  return waiter !== null && hasExited(waiter) ? { why: "cancelled" } : undefined;
}

async function select(sql: Sql, where: string, parameters: readonly SqlValue[]): Promise<Request[]> {
  const rows = await sql.all<Row & { body: string }>(
    `SELECT ${ROW}, body FROM requests WHERE ${where} ORDER BY created, asking, position`,
    parameters,
  );
  return rows.filter((row) => !lapseOf(row)).map(({ body }) => JSON.parse(body));
}

/** The requests whose fingerprints start so, oldest first. */
export const findRequests = (sql: Sql, prefix = ""): Promise<Request[]> =>
  select(sql, "fingerprint >= ? AND fingerprint <= ?", [prefix, prefix.padEnd(64, "f")]);

/** What an asking still waits with. */
export const requestsOf = (sql: Sql, asking: string): Promise<Request[]> => select(sql, "asking = ?", [asking]);

/** The requests of each asking together, in the order of the first of each. */
export function byAsking<Each extends Pick<Request, "asking">>(requests: readonly Each[]): [Each, ...Each[]][] {
  const groups = new Map<string, [Each, ...Each[]]>();
  for (const request of requests) {
    const group = groups.get(request.asking);
    if (group) group.push(request);
    else groups.set(request.asking, [request]);
  }
  return [...groups.values()];
}

/** What the same caller already has on the queue for this call or proposal: held, or under one of its own ids. */
export async function earlierRequests(sql: Sql, repeat: Repeat, own: readonly string[] = []): Promise<Request[]> {
  const requests = await select(sql, "repeat_key = ?", [repeatKey(repeat)]);
  return requests.filter(({ waits, asking }) => !waits || own.includes(asking));
}

const allRows = (sql: Sql): Promise<Row[]> => sql.all(`SELECT ${ROW} FROM requests ORDER BY created, asking, position`);

export async function listWaiting(sql: Sql): Promise<Waiting[]> {
  const rows = (await allRows(sql)).filter((row) => !lapseOf(row));
  return rows.map(({ asking, fingerprint, expires, repeat_key }) => {
    return { asking, fingerprint, expires, session: JSON.parse(repeat_key)[0] };
  });
}

const endingKey = (asking: string): RecordKey<Ending> => ["ending", asking];

/** Why an asking, or the last of its requests to go, has left the queue. It is known for a day. */
export async function endingOf(sql: Sql, asking: string): Promise<Ending | undefined> {
  const [row] = await sql.all<Row>(`SELECT ${ROW} FROM requests WHERE asking = ? LIMIT 1`, [asking]);
  return (row && lapseOf(row)) ?? getRecord(sql, endingKey(asking));
}

export async function isWaiting(sql: Sql, asking: string): Promise<boolean> {
  const [row] = await sql.all<Row>(`SELECT ${ROW} FROM requests WHERE asking = ? LIMIT 1`, [asking]);
  return row !== undefined && !lapseOf(row);
}

/** Takes an asking off the queue, or one of its requests. */
export async function endAsking(sql: Transaction, asking: string, ending: Ending, fingerprint?: string): Promise<void> {
  const removed = await sql.run("DELETE FROM requests WHERE asking = ? AND fingerprint LIKE ?", [
    asking,
    fingerprint ?? "%",
  ]);
  if (removed === 0) return;
  await putRecord(sql, endingKey(asking), ending, REQUEST_LIFETIME_MS);
  await sql.announce();
}

export const INSERT_REQUEST =
  "INSERT INTO requests (asking, fingerprint, position, repeat_key, waiter, created, expires, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

export function rowOf(request: Request, position: number, waiter: string | null = null): SqlValue[] {
  const { asking, fingerprint, created, expires } = request;
  return [asking, fingerprint, position, repeatKey(request), waiter, created, expires, JSON.stringify(request)];
}

/** Takes what has lapsed off the queue, and returns the rest. */
async function dropLapsed(sql: Transaction): Promise<Row[]> {
  const live: Row[] = [];
  for (const row of await allRows(sql)) {
    const lapse = lapseOf(row);
    if (lapse) await endAsking(sql, row.asking, lapse);
    else live.push(row);
  }
  return live;
}

/** The ids of an account's askings, some of which may have ended. With these, no body is read to count its requests. */
const shareKey = (account = ""): RecordKey<string[]> => ["queue-share", account];

/** Counts a new asking against its account's share of the queue, or throws where there is no room for it. */
async function takeShare(sql: Transaction, { asking, account }: Request, count: number): Promise<void> {
  const live = await dropLapsed(sql);
  const askings = new Set(await getRecord(sql, shareKey(account)));
  const own = live.filter((row) => askings.has(row.asking));
  const full = (whose: string, waiting: number, limit: number): SallyportError =>
    new SallyportError(
      "limit-reached",
      `The queue takes ${limit} requests ${whose}, and has ${waiting} already waiting. Answer some first.`,
    );
  if (own.length + count > MAX_PENDING)
    throw full(account === undefined ? "from this machine's agents" : "from one token", own.length, MAX_PENDING);
  if (live.length + count > MAX_PENDING_IN_ALL) throw full("in all", live.length, MAX_PENDING_IN_ALL);
  await putRecord(sql, shareKey(account), [...new Set(own.map((row) => row.asking)), asking], REQUEST_LIFETIME_MS);
}

/** Makes these the requests of their asking. `waiter` is the process that waits for the answer. */
export async function putAsking(sql: Transaction, requests: readonly Request[], waiter?: string): Promise<void> {
  const [first] = requests;
  if (!first) return;
  await sql.run("DELETE FROM requests WHERE asking = ?", [first.asking]);
  await takeShare(sql, first, requests.length);
  for (const [position, request] of requests.entries()) await sql.run(INSERT_REQUEST, rowOf(request, position, waiter));
  await sql.announce();
}

/** Takes so many runs of a call as approved. Returns whether others still wait. */
export async function approveRuns(sql: Transaction, request: Request, runs: number, by: string): Promise<boolean> {
  const { asking, fingerprint } = request;
  if (runs >= request.runs) {
    await endAsking(sql, asking, { why: "approved", by }, fingerprint);
    return false;
  }
  const body = JSON.stringify({ ...request, runs: request.runs - runs });
  await sql.run("UPDATE requests SET body = ? WHERE asking = ? AND fingerprint = ?", [body, asking, fingerprint]);
  return true;
}

const termsOf = ({ fingerprint, asked, rules, repository }: Request): string =>
  JSON.stringify([fingerprint, asked, rules, repository]);

/** Whether `shown` already put each of these questions, for at least as many runs. */
export function asksNoMore(requests: readonly Request[], shown: readonly Request[]): boolean {
  const runs = new Map(shown.map((request) => [termsOf(request), request.runs]));
  return requests.every((request) => request.runs <= (runs.get(termsOf(request)) ?? 0));
}
