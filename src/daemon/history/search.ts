import { setImmediate as breathe } from "node:timers/promises";
import { endingText } from "../../model/ending.js";
import type { Sql } from "../../store/database.js";
import { endingOf, isWaiting } from "../../store/requests.js";
import type { HistoryQuery, HistoryRow, Overview, ParamsOf, ResultOf } from "../protocol.js";
import { type Block, type Catalog, ID_DIGITS, type Traits } from "./catalog.js";
import { type Patience, rowsBetween } from "./reading.js";
import { folded, rowOf, shownText } from "./rows.js";
import { runsIn } from "./signatures.js";

const TRAITS = ["kind", "decision", "agent", "workspace", "session"] as const;
const MAX_SESSIONS = 200;

const isQuestion = ({ kind, decision }: Traits): boolean => kind === "call" && decision === "ask";
const isId = (word: string): boolean => word.length >= ID_DIGITS && /^[\da-f]+$/.test(word);

/** A path is shown by its end, so only a word with a slash in it looks at more. */
function shows(row: HistoryRow, words: readonly string[]): boolean {
  const { workspace = "", fingerprint, hash } = row.entry;
  const text = words.length > 0 ? shownText(row) : "";
  return words.every(
    (word) =>
      text.includes(word) ||
      (word.includes("/") && folded(workspace).includes(word)) ||
      (isId(word) && [fingerprint, hash].some((id) => String(id).startsWith(word))),
  );
}

/** Returns how to list the entries of a block that may match, newest first. */
function sieve(catalog: Catalog, query: HistoryQuery, words: readonly string[]): (block: Block) => number[] {
  const { before = Infinity, since, until } = query;
  const [from, to] = [since ? Date.parse(since) : -Infinity, until ? Date.parse(until) : Infinity];
  const wanted = TRAITS.filter((name) => query[name]);
  const signed = words.map((word) => (isId(word) ? word.slice(0, ID_DIGITS) : word));
  const runs = runsIn(signed.join(" "));
  let answers = { size: -1, runs };
  return ({ first, traits, times, signatures }) => {
    if (answers.size !== catalog.answerWords.size) {
      const said = [...catalog.answerWords].join(" ");
      answers = {
        size: catalog.answerWords.size,
        runs: runsIn(signed.filter((word) => !said.includes(word)).join(" ")),
      };
    }
    const found: number[] = [];
    for (let index = Math.min(traits.length, before - first) - 1; index >= 0; index--) {
      const [each, time = 0] = [traits[index], times[index]];
      if (!each || time < from || time > to || wanted.some((name) => each[name] !== query[name])) continue;
      if (signatures.mayHold(index, isQuestion(each) ? answers.runs : runs)) found.push(first + index);
    }
    return found;
  };
}

/** The rows that match, newest first. */
export async function* matching(catalog: Catalog, query: HistoryQuery, patience: Patience): AsyncGenerator<HistoryRow> {
  const words = folded(query.text ?? "").match(/\S+/g) ?? [];
  const candidatesIn = sieve(catalog, query, words);
  for await (const block of catalog.blocksBack(patience)) {
    const candidates = candidatesIn(block);
    for (const seq of candidates) {
      const [plain] = (await rowsBetween(catalog.sql, seq - 1, seq)).map(rowOf);
      const row = plain && isQuestion(plain.entry) ? { ...plain, remark: catalog.answerTo(plain.entry) } : plain;
      if (row && shows(row, words)) yield row;
    }
    if (candidates.length > 0) await breathe();
    if (patience.signal.aborted) return;
  }
}

/** For a question that the ledger has no answer to, what the queue knows. */
export async function withFate(sql: Sql, row: HistoryRow): Promise<HistoryRow> {
  if (row.remark || !isQuestion(row.entry)) return row;
  const asking = String(row.entry.detail?.asking);
  if (await isWaiting(sql, asking)) return { ...row, remark: "Waiting for an answer" };
  const ending = await endingOf(sql, asking);
  return { ...row, remark: ending ? `No longer waiting: ${endingText(ending)}` : "No answer is recorded" };
}

export async function listHistory(
  catalog: Catalog,
  { limit = 50, ...query }: HistoryQuery,
  patience: Patience,
): Promise<ResultOf<"history.list">> {
  const rows: HistoryRow[] = [];
  for await (const row of matching(catalog, query, patience)) {
    if (rows.length === limit) return { rows, next: rows.at(-1)?.entry.seq };
    rows.push(await withFate(catalog.sql, row));
  }
  return { rows, partial: patience.partial };
}

export async function overviewOf(
  catalog: Catalog,
  { agent, workspace }: ParamsOf<"history.overview">,
  patience: Patience,
): Promise<Overview> {
  const all = await catalog.sessions(patience);
  const sessions = all.filter(
    (each) => (!agent || each.agent === agent) && (!workspace || each.workspace === workspace),
  );
  return {
    agents: [...new Set(all.map((each) => each.agent))],
    workspaces: [...new Set(all.map((each) => each.workspace))],
    sessions: sessions.slice(0, MAX_SESSIONS),
    partial: patience.partial,
  };
}
