import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SallyportError } from "../model/errors.js";
import { Turns } from "../platform/turns.js";
import type { Database, SqlValue, Transaction } from "./database.js";
import { type Connection, connect, type Statement } from "./driver.js";
import { restoreMembership } from "./membership.js";
import { migrations } from "./migrations.js";

const BUSY_TIMEOUT_MS = 8000;
const MAX_LOG_BYTES = 256 * 1024;
const POLL_MS = 100;

export const databaseFile = (stateDir: string): string => join(stateDir, "sallyport.db");

/** SQLite waits for a lock by blocking the thread, so all connections in one process take turns instead. */
const turns = new Turns();

class Sqlite implements Database {
  private readonly statements = new Map<string, Statement>();
  private readonly listeners = new Set<() => void>();
  private poll: NodeJS.Timeout | undefined;
  private announced = false;
  private closed = false;

  private readonly direct: Transaction = {
    all: async <Row>(text: string, parameters: readonly SqlValue[] = []) =>
      this.prepare(text).all(...parameters) as Row[],
    run: async (text, parameters = []) => Number(this.prepare(text).run(...parameters).changes),
    announce: async () => {
      this.announced = true;
    },
  };

  constructor(
    private readonly connection: Connection,
    readonly checkpointFile: string | undefined,
  ) {}

  private prepare(text: string): Statement {
    if (this.closed) throw new SallyportError("store-failed", "The store is closed.");
    let statement = this.statements.get(text);
    if (!statement) {
      statement = this.connection.prepare(text);
      this.statements.set(text, statement);
    }
    return statement;
  }

  all<Row>(text: string, parameters?: readonly SqlValue[]): Promise<Row[]> {
    return turns.take(() => this.direct.all<Row>(text, parameters));
  }

  run(text: string, parameters?: readonly SqlValue[]): Promise<number> {
    return turns.take(() => this.direct.run(text, parameters));
  }

  transaction<Result>(body: (sql: Transaction) => Promise<Result>): Promise<Result> {
    return turns.take(async () => {
      this.announced = false;
      await this.direct.run("BEGIN IMMEDIATE");
      try {
        const result = await body(this.direct);
        await this.direct.run("COMMIT");
        if (this.announced) setImmediate(() => this.wake());
        return result;
      } catch (error) {
        // After some errors SQLite has rolled back by itself.
        await this.direct.run("ROLLBACK").catch(() => undefined);
        throw error;
      }
    });
  }

  private wake(): void {
    for (const listener of this.listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    let seen: unknown;
    this.poll ??= setInterval(async () => {
      const [row] = await this.all<{ data_version: number }>("PRAGMA data_version").catch(() => []);
      if (row?.data_version !== seen) this.wake();
      seen = row?.data_version;
    }, POLL_MS);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size > 0) return;
      clearInterval(this.poll);
      this.poll = undefined;
    };
  }

  close(): Promise<void> {
    clearInterval(this.poll);
    return turns.take(async () => {
      if (!this.closed) this.connection.close();
      this.closed = true;
    });
  }
}

const versionOf = (connection: Connection): number =>
  (connection.prepare("PRAGMA user_version").all()[0] as { user_version: number }).user_version;

/** The switch to WAL does not wait for other connections, so a race for a new file is tried again. */
function switchToWal(connection: Connection): void {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      connection.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (Date.now() > deadline || !/locked|busy/.test(messageOf(error))) throw error;
    }
  }
}

function migrate(connection: Connection): void {
  const steps = migrations("sqlite");
  const version = versionOf(connection);
  if (version === steps.length) return;
  if (version > steps.length) throw new Error(`it has format ${version}, from a later Sallyport. Upgrade this one`);
  switchToWal(connection);
  connection.exec("BEGIN IMMEDIATE");
  for (const step of steps.slice(versionOf(connection)).flat()) {
    if (typeof step === "string") connection.exec(step);
    else {
      const rows = connection.prepare(step.read).all() as Parameters<typeof step.write>[0];
      for (const [text, parameters] of step.write(rows)) connection.prepare(text).run(...parameters);
    }
  }
  connection.exec(`PRAGMA user_version = ${steps.length}; COMMIT`);
}

/**
 * A hook exits without closing the store, and the next one reads the whole write-ahead log and forgets how much of it
 * was already copied. Left alone, the log would only grow. Where others are at work, it is left for the next time.
 */
function trimLog(connection: Connection, file: string): void {
  if ((statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0) < MAX_LOG_BYTES) return;
  connection.exec(`PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
}

/** Opens the store, and creates it owner-only. A `dry` opening of one that does not exist leaves nothing on disk. */
export async function openSqlite(
  stateDir: string,
  { dry = false }: { readonly dry?: boolean } = {},
): Promise<Database> {
  const file = databaseFile(stateDir);
  const database = await turns.take(async () => {
    try {
      const exists = existsSync(file);
      if (!exists && !dry) {
        mkdirSync(stateDir, { recursive: true, mode: 0o700 });
        closeSync(openSync(file, "a", 0o600));
      }
      const onDisk = exists || !dry;
      const connection = connect(onDisk ? file : ":memory:");
      connection.exec(
        `PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 256`,
      );
      migrate(connection);
      if (!dry) trimLog(connection, file);
      return new Sqlite(connection, join(stateDir, "ledger.checkpoint"));
    } catch (error) {
      throw new SallyportError("store-failed", `Cannot open ${file}: ${messageOf(error)}.`, { cause: error });
    }
  });
  await restoreMembership(database, stateDir);
  return database;
}

/** An empty store in memory, for judging by the policy files alone. */
export function openBlank(): Database {
  const connection = connect(":memory:");
  migrate(connection);
  return new Sqlite(connection, undefined);
}
