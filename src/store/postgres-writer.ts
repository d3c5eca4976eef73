import type pg from "pg";
import { messageOf, SallyportError } from "../model/errors.js";
import type { Transaction } from "./database.js";
import { CHANNEL } from "./postgres-listener.js";
import { type Query, sqlOver } from "./postgres-sql.js";

/** Whoever holds this advisory lock is the only writer. The number means nothing. */
const BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(7309154826)";

/** PostgreSQL slows down past 64 savepoints in one transaction, and other daemons wait for the lock meanwhile. */
const MAX_GROUP = 32;

interface Job {
  /** Runs the caller's body, and returns how to hand over its result. */
  readonly run: (sql: Transaction) => Promise<() => void>;
  readonly reject: (error: unknown) => void;
}

export const storeFailure = (error: unknown): never => {
  throw new SallyportError("store-failed", `PostgreSQL: ${messageOf(error) || "cannot connect"}.`, { cause: error });
};

/** Runs one job behind a savepoint, so that its failure undoes no other job's work. */
async function runJob(query: Query, { run, reject }: Job): Promise<{ finish: () => void; announced: boolean }> {
  let saved: Promise<unknown> | undefined;
  let announced = false;
  const sql = sqlOver(async (statement) => {
    saved ??= query({ text: "SAVEPOINT job" });
    await saved;
    return query(statement);
  });
  const announce = async (): Promise<void> => {
    announced = true;
  };
  try {
    return { finish: await run({ ...sql, announce }), announced };
  } catch (error) {
    if (saved) await query({ text: "ROLLBACK TO SAVEPOINT job" });
    return { finish: () => reject(error), announced: false };
  }
}

/** Runs transactions in turn. Those that are waiting at one time share one lock and one flush to disk. */
export class Writer {
  private readonly queue: Job[] = [];
  private draining: Promise<void> | undefined;

  constructor(private readonly pool: pg.Pool) {}

  transaction<Result>(body: (sql: Transaction) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.queue.push({ run: (sql) => body(sql).then((result) => () => resolve(result)), reject });
      this.draining ??= this.drain();
    });
  }

  async idle(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    while (this.queue.length > 0) {
      const group = this.queue.splice(0, MAX_GROUP);
      await this.commit(group).catch((error: unknown) => {
        for (const { reject } of group) reject(error);
      });
    }
    this.draining = undefined;
  }

  /** No caller hears of success before the commit is acknowledged. */
  private async commit(group: readonly Job[]): Promise<void> {
    const client = await this.pool.connect().catch(storeFailure);
    const query: Query = (statement) => client.query(statement).catch(storeFailure);
    const outcomes = [];
    try {
      await query({ text: BEGIN });
      for (const job of group) outcomes.push(await runJob(query, job));
      // In a transaction that has failed, a bare COMMIT would roll back without an error. The first statement raises one.
      const first = outcomes.some(({ announced }) => announced) ? `NOTIFY ${CHANNEL}` : "SELECT 1";
      await query({ text: `${first}; COMMIT` });
    } catch (error) {
      client.release(true);
      throw error;
    }
    client.release();
    for (const { finish } of outcomes) finish();
  }
}
