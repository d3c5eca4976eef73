// What a person may take out of the ledger. Each removal is itself an entry, which `verify` requires for it.
import { SallyportError, usage } from "../model/errors.js";
import { sha256 } from "../platform/hash.js";
import type { Database, Transaction } from "../store/database.js";
import type { Dialect } from "../store/migrations.js";
import { endAsking } from "../store/requests.js";
import { rewritingLedger } from "../store/rewriting.js";
import type { Checkpoint } from "./checkpoint.js";
import type { Entry } from "./entry.js";
import { recording } from "./ledger.js";
import { entryOf, type LedgerRow } from "./query.js";
import { verifyLedger } from "./verify.js";

/** Removing from a broken chain could hide what broke it. */
async function requireIntact(database: Database): Promise<void> {
  const result = await verifyLedger(database);
  if (!result.ok) throw new SallyportError("store-failed", `Nothing was removed, since ${result.message}.`);
}

/** What is left of an entry: when and what was decided, and its place in the chain. */
const blankOf = ({ seq, time, kind, decision, agent, session, workspace, prev }: Entry): string =>
  JSON.stringify({ seq, time, kind, by: "blanked", decision, agent, session, workspace, blanked: true, prev });

/**
 * Blanks an entry, and every other that is about the very same call, since an answer, an undo or a second try
 * repeats its text. Each keeps its hash, so the chain and any copy of its head still hold. Returns their numbers.
 */
export async function blankEntry(database: Database, dialect: Dialect, seq: number, by: string): Promise<number[]> {
  await requireIntact(database);
  return recording(database, async (sql, append) => {
    const select = "SELECT seq, body, hash FROM ledger WHERE";
    const [entry] = (await sql.all<LedgerRow>(`${select} seq = ?`, [seq])).map(entryOf);
    if (!entry) throw new SallyportError("not-found", `The ledger has no entry ${seq}.`);
    if (entry.blanked) throw usage(`Entry ${seq} is already blank.`);
    if (entry.kind === "blank" || entry.kind === "prune") throw usage(`Entry ${seq} records a removal, and must stay.`);
    const { fingerprint } = entry;
    const mentions = fingerprint
      ? await sql.all<LedgerRow>(`${select} body LIKE ? ORDER BY seq`, [`%${fingerprint}%`])
      : [];
    const calls = fingerprint ? mentions.map(entryOf).filter((each) => each.fingerprint === fingerprint) : [entry];
    const undos = await sql.all<LedgerRow>(`${select} seq > ? AND body LIKE ? ORDER BY seq`, [
      calls[0]?.seq ?? seq,
      '%"kind":"undo"%',
    ]);
    const quoting = undos.filter(({ body }) => calls.some(({ hash }) => body.includes(hash))).map(entryOf);
    const entries = [...calls, ...quoting.filter(({ kind, blanked }) => kind === "undo" && !blanked)];
    await rewritingLedger(sql, dialect, async () => {
      for (const each of entries) await sql.run("UPDATE ledger SET body = ? WHERE seq = ?", [blankOf(each), each.seq]);
    });
    if (fingerprint) await forgetCall(sql, fingerprint);
    const numbers = entries.map((each) => each.seq);
    const blanks = Object.fromEntries(entries.map((each) => [each.seq, sha256(blankOf(each))]));
    await append({ kind: "blank", by, detail: { entries: numbers.join(", "), blanks } });
    return numbers;
  });
}

/** Waiting questions and remembered answers hold the call's text too. The answers stay in force. */
async function forgetCall(sql: Transaction, fingerprint: string): Promise<void> {
  const waiting = await sql.all<{ asking: string }>("SELECT asking FROM requests WHERE fingerprint = ?", [fingerprint]);
  for (const { asking } of waiting) await endAsking(sql, asking, { why: "cancelled" });
  await sql.run("DELETE FROM records WHERE expires IS NOT NULL AND body LIKE ?", [`%${fingerprint}%`]);
  for (const { id, body } of await sql.all<{ id: string; body: string }>(
    "SELECT id, body FROM grants WHERE subject = ?",
    [fingerprint],
  ))
    await sql.run("UPDATE grants SET body = ? WHERE id = ?", [
      JSON.stringify({ ...JSON.parse(body), summary: "[blanked]" }),
      id,
    ]);
}

/** Removes the oldest entries, up to the first that is from `before` or later, and none past `lastSeq`. Returns how many. */
export async function pruneEntries(
  database: Database,
  dialect: Dialect,
  before: string,
  lastSeq: number,
  by: string,
): Promise<number> {
  await requireIntact(database);
  return recording(database, async (sql, append) => {
    const [kept] = await sql.all<Checkpoint>("SELECT seq FROM ledger WHERE time >= ? ORDER BY seq LIMIT 1", [before]);
    const [last] = await sql.all<Checkpoint>("SELECT seq, hash FROM ledger WHERE seq <= ? ORDER BY seq DESC LIMIT 1", [
      Math.min(lastSeq, (kept?.seq ?? Infinity) - 1),
    ]);
    if (!last) return 0;
    await append({ kind: "prune", by, detail: { entries: `up to ${last.seq}`, through: last.seq, hash: last.hash } });
    let removed = 0;
    await rewritingLedger(sql, dialect, async () => {
      removed = await sql.run("DELETE FROM ledger WHERE seq <= ?", [last.seq]);
    });
    return removed;
  });
}
