import type pg from "pg";
import type { Sql, SqlValue } from "./database.js";

export type Query = (statement: pg.QueryConfig) => Promise<pg.QueryResult>;

const statements = new Map<string, { readonly name: string; readonly text: string }>();

/** Numbers the placeholders, and names the statement so that each connection plans it once. */
function statementOf(portable: string, parameters: readonly SqlValue[] = []): pg.QueryConfig {
  let statement = statements.get(portable);
  if (!statement) {
    let count = 0;
    statement = { name: `s${statements.size}`, text: portable.replace(/\?/g, () => `$${++count}`) };
    statements.set(portable, statement);
  }
  return { ...statement, values: [...parameters] };
}

export const sqlOver = (query: Query): Sql => ({
  all: async (text, parameters) => (await query(statementOf(text, parameters))).rows,
  run: async (text, parameters) => (await query(statementOf(text, parameters))).rowCount ?? 0,
});
