import type { ToolCall } from "../model/call.js";
import type { Effect } from "../model/effect.js";
import { SallyportError } from "../model/errors.js";
import type { Requirement, Tier } from "../model/tier.js";
import type { Risk } from "../model/verdict.js";
import type { Sql } from "./database.js";

/** A question for a person. */
export interface Request {
  readonly fingerprint: string;
  readonly required: Requirement;
  readonly granted: Tier;
  readonly call: ToolCall;
  /** The call in one line, redacted and safe to show. */
  readonly summary: string;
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
  readonly agent: string;
  readonly session: string;
  readonly account?: string;
  readonly workspace: string;
  readonly repository: string;
  /** The `id` of the proposal that the call is held in. */
  readonly proposal?: string;
  /** Milliseconds since 1970. */
  readonly created: number;
}

export const MAX_PENDING = 1000;
export const REQUEST_LIFETIME_MS = 24 * 60 * 60 * 1000;

const oldest = (): number => Date.now() - REQUEST_LIFETIME_MS;

export async function addRequest(sql: Sql, request: Request): Promise<void> {
  await sql.run("DELETE FROM requests WHERE created <= ?", [oldest()]);
  const key = [request.fingerprint, JSON.stringify(request.session)];
  const [others] = await sql.all<{ count: number }>(
    "SELECT count(*) AS count FROM requests WHERE NOT (fingerprint = ? AND session = ?)",
    key,
  );
  if ((others?.count ?? 0) >= MAX_PENDING) {
    throw new SallyportError("limit-reached", `${MAX_PENDING} requests are already waiting. Answer some first.`);
  }
  await sql.run(
    `INSERT INTO requests (fingerprint, session, created, body) VALUES (?, ?, ?, ?)
      ON CONFLICT (fingerprint, session) DO UPDATE SET created = excluded.created, body = excluded.body`,
    [...key, request.created, JSON.stringify(request)],
  );
}

/** The requests whose fingerprints start so, oldest first. A call that several sessions wait on is there for each. */
export async function findRequests(sql: Sql, prefix = ""): Promise<Request[]> {
  const rows = await sql.all<{ body: string }>(
    "SELECT body FROM requests WHERE fingerprint >= ? AND fingerprint <= ? AND created > ? ORDER BY created",
    [prefix, prefix.padEnd(64, "f"), oldest()],
  );
  return rows.map(({ body }) => JSON.parse(body));
}

/** One request for each waiting call, oldest first. */
export async function listRequests(sql: Sql): Promise<Request[]> {
  return [...new Map((await findRequests(sql)).map((request) => [request.fingerprint, request])).values()];
}

/** Takes a call off the queue, for one session or for all. Returns whether it was on it. */
export async function removeRequest(sql: Sql, fingerprint: string, session?: string): Promise<boolean> {
  const removed =
    session === undefined
      ? await sql.run("DELETE FROM requests WHERE fingerprint = ?", [fingerprint])
      : await sql.run("DELETE FROM requests WHERE fingerprint = ? AND session = ?", [
          fingerprint,
          JSON.stringify(session),
        ]);
  return removed > 0;
}
