import type { Sql } from "./database.js";

declare const VALUE: unique symbol;

/**
 * Small JSON values under keys, for all that needs no table of its own. A key is a space, then a name within it. Its
 * type says what is stored there.
 */
export type RecordKey<Value> = readonly [space: string, name: string] & { readonly [VALUE]?: Value };

type ValuesAt<Keys> = { [Index in keyof Keys]: Keys[Index] extends RecordKey<infer Value> ? Value | undefined : never };

export const keyText = ([space, name]: RecordKey<unknown>): string => `${space}:${JSON.stringify(name)}`;
const LIVE = "(expires IS NULL OR expires > ?)";

/** One value for each key, in order. */
export async function getRecords<const Keys extends readonly RecordKey<unknown>[]>(
  sql: Sql,
  keys: Keys,
): Promise<ValuesAt<Keys>> {
  const texts = keys.map(keyText);
  const rows = await sql.all<{ key: string; body: string }>(
    `SELECT key, body FROM records WHERE key IN (${texts.map(() => "?").join(", ")}) AND ${LIVE}`,
    [...texts, Date.now()],
  );
  const found = texts.map((text) => rows.find(({ key }) => key === text));
  return found.map((row) => row && JSON.parse(row.body)) as ValuesAt<Keys>;
}

export async function getRecord<Value>(sql: Sql, key: RecordKey<Value>): Promise<Value | undefined> {
  return (await getRecords(sql, [key]))[0] as Value | undefined;
}

/** All the records in the space of the keys that `keyOf` makes. */
export async function listRecords<Value>(
  sql: Sql,
  keyOf: (name: string) => RecordKey<Value>,
): Promise<{ name: string; value: Value }[]> {
  const [space] = keyOf("");
  const rows = await sql.all<{ key: string; body: string }>(
    `SELECT key, body FROM records WHERE substr(key, 1, ?) = ? AND ${LIVE} ORDER BY key`,
    [space.length + 1, `${space}:`, Date.now()],
  );
  return rows.map(({ key, body }) => ({ name: JSON.parse(key.slice(space.length + 1)), value: JSON.parse(body) }));
}

export async function putRecord<Value>(
  sql: Sql,
  key: RecordKey<Value>,
  value: NoInfer<Value>,
  lifetimeMs?: number,
): Promise<void> {
  const now = Date.now();
  if (lifetimeMs !== undefined) await sql.run("DELETE FROM records WHERE expires <= ?", [now]);
  await sql.run(
    `INSERT INTO records (key, expires, body) VALUES (?, ?, ?)
      ON CONFLICT (key) DO UPDATE SET expires = excluded.expires, body = excluded.body`,
    [keyText(key), lifetimeMs === undefined ? null : now + lifetimeMs, JSON.stringify(value)],
  );
}

/** Whether there was one to delete. Of several callers that race, one gets true. */
export async function deleteRecord(sql: Sql, key: RecordKey<unknown>): Promise<boolean> {
  return (await sql.run("DELETE FROM records WHERE key = ?", [keyText(key)])) > 0;
}
