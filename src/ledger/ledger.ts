import { sha256 } from "../platform/hash.js";
import type { Database, Sql, Transaction } from "../store/database.js";
import { type Checkpoint, readCheckpoint, START, writeCheckpoint } from "./checkpoint.js";
import type { Draft, Entry } from "./entry.js";

export type Append = (draft: Draft) => Promise<Entry>;

/** The columns repeat what is in the body, so that they can be searched. */
export const columnsOf = (entry: Omit<Entry, "hash">): (string | null)[] =>
  [entry.time, entry.kind, entry.decision, entry.agent, entry.workspace].map((text) =>
    text === undefined ? null : plain(text),
  );

/** Text that every driver stores as it is. */
export const plain = (text: string): string => text.replace(/[\0\p{Cs}]/gu, "\uFFFD");

export async function headOf(sql: Sql): Promise<Checkpoint> {
  const [head] = await sql.all<Checkpoint>("SELECT seq, hash FROM ledger ORDER BY seq DESC LIMIT 1");
  return head ?? START;
}

/** Where the tail has been cut, the chain goes on from the checkpoint, so that the gap stays for all to see. */
async function lastLink(sql: Sql, checkpointFile: string | undefined): Promise<Checkpoint> {
  const head = await headOf(sql);
  const checkpoint = readCheckpoint(checkpointFile);
  return checkpoint && checkpoint.seq >= head.seq ? checkpoint : head;
}

/** Runs `body` in one transaction, so that a change to the store and the entries that tell of it stand or fall together. */
export async function recording<Result>(
  database: Database,
  body: (sql: Transaction, append: Append) => Promise<Result>,
): Promise<Result> {
  const { checkpointFile } = database;
  let last: Checkpoint | undefined;
  const result = await database.transaction((sql) => {
    last = undefined;
    return body(sql, async (draft) => {
      last ??= await lastLink(sql, checkpointFile);
      const entry = { seq: last.seq + 1, time: new Date().toISOString(), ...draft, prev: last.hash };
      const text = JSON.stringify(entry);
      last = { seq: entry.seq, hash: sha256(text) };
      await sql.run(
        "INSERT INTO ledger (seq, time, kind, decision, agent, workspace, body, hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [entry.seq, ...columnsOf(entry), text, last.hash],
      );
      return { ...entry, hash: last.hash };
    });
  });
  const committed = last;
  if (committed && checkpointFile !== undefined) {
    // Under the writers' lock, so that a slow writer cannot move the checkpoint back.
    await database.transaction(async () => {
      if (committed.seq > (readCheckpoint(checkpointFile)?.seq ?? 0)) writeCheckpoint(checkpointFile, committed);
    });
  }
  return result;
}

/** Resolves once the entry is committed. */
export const appendEntry = (database: Database, draft: Draft): Promise<Entry> =>
  recording(database, (_sql, append) => append(draft));
