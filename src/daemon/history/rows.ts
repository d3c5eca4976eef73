// An entry in words. A search matches these same words.
import { summarise } from "../../gate/judged-call.js";
import { type Entry, type EntryKind, happenedAt } from "../../ledger/entry.js";
import { entryOf, type LedgerRow } from "../../ledger/query.js";
import { asObject } from "../../model/json.js";
import { counted, visible } from "../../model/text.js";
import { outcomeOf } from "../../model/verdict.js";
import type { HistoryRow, Outcome } from "../protocol.js";

export type StoredRow = LedgerRow & Pick<Entry, "time" | "kind">;
type Words = Pick<HistoryRow, "label" | "summary" | "remark">;
type Detail = NonNullable<Entry["detail"]>;

const WIRE_NAMES = { allow: "allowed", contained: "contained", ask: "asked", deny: "denied" } as const;
const CALL_LABELS = { allowed: "Allowed", contained: "Contained", asked: "Asked", denied: "Denied" } as const;
const SCOPES: Readonly<Record<string, string>> = { once: " once", session: " for the session", always: " for always" };
const MAX_TOOL_SUMMARY = 1000;

export const wireOutcome = (verdict: Parameters<typeof outcomeOf>[0]): Outcome => WIRE_NAMES[outcomeOf(verdict)];

const textsIn = (detail: Detail): string =>
  Object.values(detail)
    .filter((value) => typeof value === "string")
    .join(" ");

function callText({ call, workspace = "", fingerprint = "" }: Entry): string {
  if (!call) return `the call ${fingerprint}`;
  if (call.tool === "Bash") return summarise(call);
  const root = workspace.slice(workspace.indexOf("/"));
  return summarise(call, MAX_TOOL_SUMMARY).replace(`${call.tool} ${root}/`, () => `${call.tool} `);
}

/** How an `answer` entry settled its question. */
function answerText({ decision, by, detail = {} }: Entry): string {
  if (decision === "allow") return `Approved${SCOPES[String(detail.scope)] ?? ""} by ${by}`;
  if (detail.person) return `Rejected by ${by}${detail.note ? `: ${detail.note}` : ""}`;
  if (/(?:^|\/)time-out$/.test(by)) return "Timed out, and was denied";
  return /(?:^|\/)cancellation$/.test(by) ? "Cancelled before an answer" : `Refused by ${by}`;
}

function durationText(ms: number): string {
  const [unit, size] =
    ms >= 47.5 * 3_600_000 ? ["day", 86_400_000] : ms >= 7_170_000 ? ["hour", 3_600_000] : ["minute", 60_000];
  return counted(Math.max(1, Math.round(ms / size)), unit);
}

function reachText({ session, detail = {} }: Entry): string {
  return detail.scope === "session" ? `for session ${session}` : "for every session";
}

function grantWords(entry: Entry): Words {
  const { rule, expires } = entry.detail ?? {};
  const lapses = typeof expires === "number" ? `, lapsing after ${durationText(expires - happenedAt(entry))}` : "";
  return { label: "Grant", summary: String(rule), remark: `Granted ${reachText(entry)}${lapses}` };
}

function revokeWords(entry: Entry): Words {
  const { rule, scope } = entry.detail ?? {};
  if (rule) return { label: "Revoked", summary: String(rule), remark: `It was granted ${reachText(entry)}` };
  return {
    label: "Revoked",
    summary: `The ${scope === "once" ? "unused approval" : "rejection"} of ${callText(entry)}`,
  };
}

function tierText({ session, detail = {} }: Entry): string {
  if (detail.child) return `Limited a subagent to ${detail.tier}`;
  const subject = `the tier of ${session === undefined ? "the repository" : `session ${session}`}`;
  return detail.tier ? `Set ${subject} to ${detail.tier}` : `Reset ${subject} to the policy's`;
}

function tokenText({ act, kind, name }: Detail): string {
  if (act === "sign-in link") return "Made a sign-in link";
  return `${act === "mint" ? "Created" : "Revoked"} the ${kind} token ${name}`;
}

function outcomeWords(entry: Entry): Words {
  const { exitCode, withheld = [] } = entry;
  const remarks = [
    ...(exitCode === undefined ? [] : [`Exit code ${exitCode}.`]),
    ...(withheld.length > 0 ? [`The sandbox withheld ${withheld.map(({ what }) => what).join(", ")}.`] : []),
  ];
  return { label: exitCode ? "Failed" : "Ended", summary: callText(entry), remark: remarks.join(" ") || undefined };
}

const WORDS: Readonly<Record<EntryKind, (entry: Entry, detail: Detail) => Words>> = {
  call: (entry) => ({ label: CALL_LABELS[outcomeIn(entry) ?? "asked"], summary: callText(entry) }),
  answer: (entry) => ({
    label: entry.decision === "allow" ? "Approved" : "Refused",
    summary: callText(entry),
    remark: answerText(entry),
  }),
  outcome: outcomeWords,
  grant: grantWords,
  revoke: revokeWords,
  tier: (entry) => ({ label: "Tier", summary: tierText(entry) }),
  trust: (_entry, { act, url, file }) => ({
    label: "Trust",
    summary: act ? `${act === "join" ? "Joined" : "Left"} the team at ${url}` : `Trusted ${file}`,
  }),
  token: (_entry, detail) => ({ label: "Token", summary: tokenText(detail) }),
  undo: (_entry, detail) => ({
    label: "Undo",
    summary: String(detail.before ?? textsIn(detail)),
    remark: typeof detail.files === "number" ? `Took back ${counted(detail.files, "change")}` : undefined,
  }),
  blank: (_entry, { entries }) => ({ label: "Blanked", summary: `Removed the contents of entries ${entries}` }),
  prune: (_entry, { entries }) => ({ label: "Pruned", summary: `Removed the entries ${entries}` }),
};

const outcomeIn = ({ decision, verdict }: Entry): Outcome | undefined =>
  decision && wireOutcome({ decision, contained: verdict?.contained });

function actorOf({ by, agent, judged: { subagent, roles = [] } = { sandbox: "none" } }: Entry): string {
  if (agent === undefined) return String(by);
  return `${agent}${subagent ? `'s subagent ${subagent}` : ""}${roles.length > 0 ? ` as ${roles.at(-1)}` : ""}`;
}

function readableRow(entry: Entry): HistoryRow {
  const { label, summary, remark } = entry.blanked
    ? { label: "Blanked", summary: "A person has removed what this entry held", remark: undefined }
    : WORDS[entry.kind](entry, entry.detail ?? {});
  return {
    label,
    summary: visible(summary),
    remark,
    actor: visible(actorOf(entry)),
    time: new Date(happenedAt(entry)).toISOString(),
    outcome: outcomeIn(entry),
    entry,
  };
}

/** A damaged entry is a row too, made from the columns that are stored beside it. */
export function rowOf(stored: StoredRow): HistoryRow {
  const { seq, time, kind, hash } = stored;
  try {
    const row = readableRow(Object.assign(entryOf(stored), { seq }));
    if (typeof (row.entry.workspace ?? "") === "string") return row;
  } catch {
    // It is not JSON, or not an entry.
  }
  const entry = { seq, time, kind, hash, by: "", prev: "" };
  return { label: "Unreadable", summary: `Entry ${seq} cannot be read`, actor: "", time, entry };
}

export const folded = (text: string): string => text.normalize().toLowerCase();

/** What a row shows, with its command whole. */
export function shownText({ label, summary, remark = "", actor, entry: { call, workspace } }: HistoryRow): string {
  const { command } = asObject(call?.input);
  const place = workspace ? `in ${workspace.slice(workspace.lastIndexOf("/") + 1)}` : "";
  return folded([label, summary, remark, actor, place, typeof command === "string" ? command : ""].join(" "));
}
