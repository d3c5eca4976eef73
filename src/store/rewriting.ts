// The one way past the triggers that keep the ledger append-only.
import type { Database, Sql } from "./database.js";
import type { Dialect } from "./migrations.js";

/** Runs `change` with the triggers off. It must be inside a transaction, so that no other writer ever finds them so. */
export async function rewritingLedger(sql: Sql, dialect: Dialect, change: () => Promise<unknown>): Promise<void> {
  if (dialect === "postgres") {
    await sql.run("ALTER TABLE ledger DISABLE TRIGGER ledger_append_only");
    await change();
    await sql.run("ALTER TABLE ledger ENABLE TRIGGER ledger_append_only");
    return;
  }
  const triggers = await sql.all<{ name: string; sql: string }>(
    "SELECT name, sql FROM sqlite_master WHERE name IN ('ledger_no_update', 'ledger_no_delete')",
  );
  for (const { name } of triggers) await sql.run(`DROP TRIGGER ${name}`);
  await change();
  for (const trigger of triggers) await sql.run(trigger.sql);
}

/** Has the database give up the space that still holds what was removed. False where a reader kept SQLite from it. */
export async function dropRemains(database: Database, dialect: Dialect): Promise<boolean> {
  await database.run(dialect === "postgres" ? "VACUUM ledger" : "VACUUM");
  if (dialect === "postgres") return true;
  const [result] = await database.all<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)");
  return result?.busy === 0;
}
