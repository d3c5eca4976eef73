// What follows a host's call: its outcome goes to the ledger, and what the sandbox withheld goes to the agent.
import { readCall } from "../analysis/call.js";
import type { After, Reply } from "../hosts/adapter.js";
import { recordedCall } from "../ledger/entry.js";
import { appendEntry } from "../ledger/ledger.js";
import { collectOutcomes, outcomeOf, takeUntold } from "../ledger/outcomes.js";
import { entryOf, readPage } from "../ledger/query.js";
import { NOTE_MARK, noteOn } from "../model/withheld.js";
import { takeNotices } from "../sandbox/notices.js";
import { isWrapperCommand } from "../sandbox/tickets.js";
import type { Database } from "../store/database.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";

/** How far back the entry that cleared a call is looked for. */
const RECENT_ENTRIES = 200;
const MAX_REMEMBERED = 200;
const MEMORY_MS = 12 * 60 * 60_000;
/** A pipeline can hide a failure's exit code, and seldom hides this. */
const FAILURE = /\b(?:error|errno|fail(?:ed|ing|ure)?|fatal|denied|refused|cannot|can't|could not|E[A-Z]{4,})\b/i;

const toldKey = (session: string): RecordKey<string[]> => ["told", session];

/** A command that ran without the wrapper has only the host's word for how it ended. */
async function recordReported(database: Database, session: string, { call, result }: After): Promise<void> {
  if (call.tool !== "Bash" || result?.exitCode === undefined) return;
  const { command } = recordedCall(readCall(call, "/").call).input as { command: string };
  if (isWrapperCommand(command)) return;
  const rows = await readPage(database, {}, RECENT_ENTRIES, "newest");
  const last = rows
    .filter(({ body }) => body.includes(JSON.stringify(command)))
    .map(entryOf)
    .find((entry) => entry.session === session && entry.call?.tool === "Bash");
  if (last && last.kind !== "outcome") await appendEntry(database, outcomeOf(last, result));
}

/** A session hears of each cause once, and again with each command that fails. */
async function tell(database: Database, session: string, output: string): Promise<string | undefined> {
  const untold = await takeUntold(database, session);
  if (untold.length === 0) return undefined;
  const told = (await getRecord(database, toldKey(session))) ?? [];
  const news = untold.filter(({ what, mayHaveFailed, isPrinted }) => {
    if (isPrinted && output.includes(NOTE_MARK)) return false;
    return mayHaveFailed || FAILURE.test(output) || !told.includes(what);
  });
  const remembered = [...new Set([...told, ...untold.map(({ what }) => what)])].slice(-MAX_REMEMBERED);
  await putRecord(database, toldKey(session), remembered, MEMORY_MS);
  return news.length === 0 ? undefined : noteOn(news).trimEnd();
}

export async function afterCall(
  database: Database,
  stateDir: string,
  session: string,
  event: After,
): Promise<Reply | undefined> {
  await collectOutcomes(database, stateDir);
  await recordReported(database, session, event);
  const text = await tell(database, session, event.result?.output ?? "");
  const notice = (event.showsNotice && takeNotices(stateDir).join("\n")) || undefined;
  return text === undefined && notice === undefined ? undefined : { kind: "context", text: text ?? "", notice };
}
