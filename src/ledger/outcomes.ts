import { rmSync } from "node:fs";
import { messageOf } from "../model/errors.js";
import { redactData } from "../model/redact.js";
import type { Ended, Withheld } from "../model/withheld.js";
import { namesIn, textAt } from "../platform/files.js";
import { type Spooled, spoolIn } from "../platform/spool.js";
import type { Database, Sql } from "../store/database.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";
import type { Draft, Entry } from "./entry.js";
import { appendEntry, recording } from "./ledger.js";
import { entryOf, type LedgerRow } from "./query.js";

/** Something withheld that the session's agent may not have heard of. */
export interface Untold extends Withheld {
  /** The command failed, or this was refused to a background job, whose end nobody sees. */
  readonly mayHaveFailed: boolean;
  readonly isPrinted: boolean;
}

const DAY_MS = 24 * 60 * 60_000;
const MAX_UNTOLD = 32;

const untoldKey = (session: string): RecordKey<Untold[]> => ["untold", session];

/** An outcome repeats who ran what, so that it can be read and filtered by itself. */
export function outcomeOf(cleared: Entry, { exitCode, durationMs, withheld, point }: Ended): Draft {
  const { agent, session, workspace, fingerprint, call, hash } = cleared;
  const refusals = withheld?.length ? (redactData(withheld) as Withheld[]) : undefined;
  const ended = { exitCode, durationMs, withheld: refusals, point };
  return { kind: "outcome", by: "command", agent, session, workspace, fingerprint, call, of: hash, ...ended };
}

/** It is nearly always among the newest, where the search starts. */
export async function entryWithHash(sql: Sql, hash: string): Promise<Entry | undefined> {
  const text = "SELECT seq, body, hash FROM ledger WHERE hash = ? ORDER BY seq DESC LIMIT 1";
  const [row] = await sql.all<LedgerRow>(text, [hash]);
  return row && entryOf(row);
}

/** `entry` is the hash of the entry that cleared the command. It has run, so a broken store must not make it a failure. */
export async function recordOutcome(database: Database, entry: string, ended: Ended): Promise<void> {
  try {
    const cleared = await entryWithHash(database, entry);
    if (cleared) await appendEntry(database, outcomeOf(cleared, ended));
  } catch (error) {
    process.emitWarning(`Sallyport could not record how a command ended: ${messageOf(error)}`);
  }
}

function spooledAt(path: string): Spooled | undefined {
  try {
    return JSON.parse(textAt(path) ?? "");
  } catch {
    // Another process has collected it, or a power cut emptied it.
    return undefined;
  }
}

async function keepUntold(sql: Sql, session: string, { withheld = [], exitCode, isPrinted }: Spooled): Promise<void> {
  if (withheld.length === 0) return;
  const added = withheld.map(
    (each): Untold => ({
      ...each,
      mayHaveFailed: exitCode === undefined ? each.advice === undefined : exitCode !== 0,
      isPrinted: isPrinted === true,
    }),
  );
  const kept = (await getRecord(sql, untoldKey(session))) ?? [];
  await putRecord(sql, untoldKey(session), [...kept, ...added].slice(-MAX_UNTOLD), DAY_MS);
}

/** Records the outcomes that wrappers have left. Each is recorded once, however many processes collect. */
export async function collectOutcomes(database: Database, stateDir: string): Promise<void> {
  const paths = namesIn(spoolIn(stateDir))
    .filter((name) => name.endsWith(".json"))
    .sort()
    .map((name) => `${spoolIn(stateDir)}/${name}`);
  if (paths.length === 0) return;
  await recording(database, async (sql, append) => {
    for (const path of paths) {
      const spooled = spooledAt(path);
      if (!spooled || (await getRecord(sql, ["collected", path]))) continue;
      await putRecord(sql, ["collected", path], true, DAY_MS);
      const cleared = await entryWithHash(sql, spooled.entry);
      if (!cleared) continue;
      await append(outcomeOf(cleared, spooled));
      await keepUntold(sql, cleared.session ?? "", spooled);
    }
  });
  for (const path of paths) rmSync(path, { force: true });
}

export async function takeUntold(sql: Sql, session: string): Promise<Untold[]> {
  const untold = await getRecord(sql, untoldKey(session));
  return untold && (await deleteRecord(sql, untoldKey(session))) ? untold : [];
}
