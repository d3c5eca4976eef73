import { headOf } from "../ledger/ledger.js";
import { readPage } from "../ledger/query.js";
import type { Database, Sql } from "../store/database.js";
import { grantsMark } from "../store/grants.js";
import {
  byAsking,
  endingOf,
  listWaiting,
  type Request,
  requestName,
  requestsOf,
  type Waiting,
} from "../store/requests.js";
import { watchFor } from "../store/watch.js";
import type { Notifications } from "./protocol.js";

export type Settled = Notifications["permission.settled"];

export interface QueueChange {
  readonly raised: readonly Request[];
  readonly settled: readonly Settled[];
  /** Whether requests, grants or tiers differ from the last look. */
  readonly changed: boolean;
}

interface Snapshot {
  readonly head: number;
  readonly waiting: ReadonlyMap<string, Waiting>;
  readonly mark: string;
}

async function snapshot(sql: Sql): Promise<Snapshot> {
  const head = (await headOf(sql)).seq;
  const waiting = await listWaiting(sql);
  const mark = JSON.stringify([waiting, await grantsMark(sql)]);
  return { head, mark, waiting: new Map(waiting.map((each) => [requestName(each), each])) };
}

async function settlementOf(sql: Sql, { asking, fingerprint, session }: Waiting): Promise<Settled> {
  const { why, by } = (await endingOf(sql, asking)) ?? {};
  const outcome = by === undefined ? "withdrawn" : why === "approved" ? why : "denied";
  return { fingerprint, session, outcome, by };
}

const missingFrom = (other: Snapshot, { waiting }: Snapshot): Waiting[] =>
  [...waiting].flatMap(([name, request]) => (other.waiting.has(name) ? [] : request));

async function changeBetween(sql: Sql, before: Snapshot, now: Snapshot): Promise<QueueChange> {
  const raised: Request[] = [];
  for (const [{ asking }] of byAsking(missingFrom(before, now))) raised.push(...(await requestsOf(sql, asking)));
  const settled: Settled[] = [];
  for (const gone of missingFrom(now, before)) settled.push(await settlementOf(sql, gone));
  const retiered =
    now.head > before.head && (await readPage(sql, { kind: "tier", after: before.head }, 1, "newest")).length > 0;
  return { raised, settled, changed: retiered || now.mark !== before.mark };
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
