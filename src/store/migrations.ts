import type { Conversion } from "./database.js";
import { convertRequests } from "./format-2.js";

export type Dialect = "sqlite" | "postgres";

/**
 * The statements that bring the store from each version to the next. The schema version is how many have been
 * applied. A released step is never edited. Text from agents is stored as JSON, since drivers cut strings at NUL.
 */
export function migrations(dialect: Dialect): readonly (readonly (string | Conversion)[])[] {
  const integer = dialect === "sqlite" ? "INTEGER" : "BIGINT";
  const appendOnly =
    dialect === "sqlite"
      ? ["UPDATE", "DELETE"].map(
          (change) => `CREATE TRIGGER ledger_no_${change.toLowerCase()} BEFORE ${change} ON ledger
            BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END`,
        )
      : [
          `CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$`,
          `CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger
            EXECUTE FUNCTION ledger_refuse()`,
        ];
  return [
    [
      `CREATE TABLE ledger (seq ${integer} PRIMARY KEY, time TEXT NOT NULL, kind TEXT NOT NULL, decision TEXT,
        agent TEXT, workspace TEXT, body TEXT NOT NULL, hash TEXT NOT NULL)`,
      ...appendOnly,
      // `subject` is a fingerprint, or the repository in which a rule holds.
      `CREATE TABLE grants (id TEXT PRIMARY KEY, subject TEXT NOT NULL, expires ${integer}, body TEXT NOT NULL)`,
      "CREATE INDEX grants_by_subject ON grants (subject)",
      `CREATE TABLE requests (fingerprint TEXT NOT NULL, session TEXT NOT NULL, created ${integer} NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (fingerprint, session))`,
      `CREATE TABLE records (key TEXT PRIMARY KEY, expires ${integer}, body TEXT NOT NULL)`,
      "CREATE INDEX records_by_expiry ON records (expires)",
    ],
    [
      "CREATE TABLE old_requests AS SELECT body FROM requests",
      "DROP TABLE requests",
      `CREATE TABLE requests (asking TEXT NOT NULL, fingerprint TEXT NOT NULL, position ${integer} NOT NULL,
        repeat_key TEXT NOT NULL, waiter TEXT, created ${integer} NOT NULL, expires ${integer} NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (asking, fingerprint))`,
      "CREATE INDEX requests_by_repeat ON requests (repeat_key)",
      convertRequests,
      "DROP TABLE old_requests",
    ],
  ];
}
