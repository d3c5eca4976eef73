import { grantsMark } from "../gate/channels/inbox.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, readPage } from "../ledger/query.js";
import type { Database, Sql } from "../store/database.js";
import { findRequests, REQUEST_LIFETIME_MS, type Request } from "../store/requests.js";
import { watchFor } from "../store/watch.js";
import type { Notifications } from "./protocol.js";

export type Settled = Notifications["permission.settled"];

export interface QueueChange {
  readonly raised: readonly Request[];
  readonly settled: readonly Settled[];
  /** Whether requests, grants or tiers differ from the last look. */
  readonly changed: boolean;
}

interface Waiting {
  readonly fingerprint: string;
  readonly session: string;
  readonly created: number;
}

interface Snapshot {
  readonly head: number;
  readonly waiting: ReadonlyMap<string, Waiting>;
  readonly mark: string;
}

const MAX_ANSWERS = 2000;

export const requestKey = ({ fingerprint, session }: Omit<Waiting, "created">): string => `${fingerprint} ${session}`;

/** What is on the queue, without the requests' bodies, which may be large. */
export async function waitingKeys(sql: Sql): Promise<Waiting[]> {
  const rows = await sql.all<Waiting>(
    "SELECT fingerprint, session, created FROM requests WHERE created > ? ORDER BY created",
    [Date.now() - REQUEST_LIFETIME_MS],
  );
  return rows.map((row) => ({ ...row, session: JSON.parse(row.session) }));
}

/** The head is read first, so that whatever settles a request seen here comes after it in the ledger. */
async function snapshot(sql: Sql): Promise<Snapshot> {
  const head = (await headOf(sql)).seq;
  const waiting = await waitingKeys(sql);
  const mark = JSON.stringify([waiting, await grantsMark(sql)]);
  return { head, mark, waiting: new Map(waiting.map((each) => [requestKey(each), each])) };
}

async function settlements(sql: Sql, gone: readonly Waiting[], after: number): Promise<Settled[]> {
  if (gone.length === 0) return [];
  const answers = (await readPage(sql, { kind: "answer", after }, MAX_ANSWERS, "newest")).map(entryOf);
  return gone.map(({ fingerprint, session }) => {
    const answer = answers.find((entry) => entry.fingerprint === fingerprint);
    const outcome = !answer ? "withdrawn" : answer.decision === "allow" ? "approved" : "denied";
    return { fingerprint, session, outcome, by: answer?.by };
  });
}

async function changeBetween(sql: Sql, before: Snapshot, now: Snapshot): Promise<QueueChange> {
  const raised: Request[] = [];
  for (const [key, { fingerprint }] of now.waiting) {
    if (before.waiting.has(key)) continue;
    raised.push(...(await findRequests(sql, fingerprint)).filter((request) => requestKey(request) === key));
  }
  const gone = [...before.waiting].flatMap(([key, waiting]) => (now.waiting.has(key) ? [] : [waiting]));
  const retiered =
    now.head > before.head && (await readPage(sql, { kind: "tier", after: before.head }, 1, "newest")).length > 0;
  return { raised, settled: await settlements(sql, gone, before.head), changed: retiered || now.mark !== before.mark };
}

/** Reports what any process does to the queue, until `signal` aborts. Resolves once it has begun to watch. */
export async function watchQueue(
  database: Database,
  signal: AbortSignal,
  report: (change: QueueChange) => Promise<void>,
): Promise<void> {
  let before = await snapshot(database);
  async function look(): Promise<undefined> {
    const now = await snapshot(database);
    await report(await changeBetween(database, before, now));
    before = now;
  }
  // While the store is away a look fails, and the next one covers the same changes.
  void watchFor(database, signal, () => look().catch(() => undefined));
}
