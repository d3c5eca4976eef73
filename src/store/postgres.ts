import { mkdirSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { SallyportError } from "../model/errors.js";
import { randomId, sha256 } from "../platform/hash.js";
import type { Database, Sql } from "./database.js";
import { migrations } from "./migrations.js";
import { listen } from "./postgres-listener.js";
import { sqlOver } from "./postgres-sql.js";
import { storeFailure, Writer } from "./postgres-writer.js";

const MAX_CONNECTIONS = 8;

function configOf(url: string): pg.PoolConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    connectionString: url,
    types,
    max: MAX_CONNECTIONS,
    application_name: "sallyport",
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    // A daemon that freezes, or whose machine vanishes, must not keep the writers' lock.
    idle_in_transaction_session_timeout: 15_000,
  };
}

/** Brings the schema up to date. Returns the id that tells this store from any other. */
async function migrate(sql: Sql): Promise<string> {
  const steps = migrations("postgres");
  await sql.run("CREATE TABLE IF NOT EXISTS sallyport_store (id TEXT NOT NULL, version INTEGER NOT NULL)");
  const [found] = await sql.all<{ id: string; version: number }>("SELECT id, version FROM sallyport_store");
  const { id, version } = found ?? { id: randomId(), version: 0 };
  if (version > steps.length) {
    throw new SallyportError(
      "store-failed",
      `The database has format ${version}, from a later Sallyport. Upgrade this one.`,
    );
  }
  if (version === steps.length) return id;
  for (const step of steps.slice(version).flat()) {
    if (typeof step === "string") await sql.run(step);
    else for (const [text, parameters] of step.write(await sql.all(step.read))) await sql.run(text, parameters);
  }
  await sql.run("DELETE FROM sallyport_store");
  await sql.run("INSERT INTO sallyport_store (id, version) VALUES (?, ?)", [id, steps.length]);
  return id;
}

/** Opens a store that several daemons may share. Each keeps a checkpoint of its ledger in its own `stateDir`. */
export async function openPostgres(url: string, stateDir: string): Promise<Database> {
  const config = configOf(url);
  const pool = new pg.Pool(config);
  // A lost connection fails the query that meets it, and the pool makes another. Unheard, it would end the process.
  const ignore = (): void => undefined;
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const writer = new Writer(pool);
  const id = await writer.transaction(migrate).catch(async (error: unknown) => {
    await pool.end();
    throw error;
  });
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });

  const listeners = new Set<() => void>();
  const wake = (): void => {
    for (const listener of listeners) listener();
  };
  let stopListening: (() => Promise<void>) | undefined;
  let closed: Promise<unknown> | undefined;
  return {
    ...sqlOver((statement) => pool.query(statement).catch(storeFailure)),
    checkpointFile: join(stateDir, `ledger-${sha256(id).slice(0, 16)}.checkpoint`),
    transaction: (body) => writer.transaction(body),
    subscribe(listener) {
      listeners.add(listener);
      if (!closed) stopListening ??= listen(config, wake);
      return () => void listeners.delete(listener);
    },
    async close() {
      closed ??= writer.idle().then(() => Promise.all([stopListening?.(), pool.end()]));
      await closed;
    },
  };
}
