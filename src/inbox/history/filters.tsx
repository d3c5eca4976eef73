import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { HistoryQuery } from "../../daemon/protocol.js";
import { HURRY, useQuery } from "../daemon.js";
import { shortDate } from "../format.js";
import { VERBATIM } from "../parts.js";
import { Picker, PlacePicker } from "../places.js";
import type { Params, Route } from "../route.js";

const TYPING_MS = 250;
const MAX_SEARCH = 1000;

const KINDS: Readonly<Record<string, HistoryQuery>> = {
  "Calls that passed": { kind: "call", decision: "allow" },
  "Calls that asked": { kind: "call", decision: "ask" },
  "Calls that were denied": { kind: "call", decision: "deny" },
  Answers: { kind: "answer" },
  "Refusals and time-outs": { kind: "answer", decision: "deny" },
  "Ended commands": { kind: "outcome" },
  Grants: { kind: "grant" },
  Revocations: { kind: "revoke" },
  "Tier changes": { kind: "tier" },
  "Trusted policies": { kind: "trust" },
  Tokens: { kind: "token" },
  Undos: { kind: "undo" },
};

/** A day is the viewer's own. Null for what is no date. */
const instant = (day: string | undefined, time: string): string | undefined =>
  (day && new Date(`${day}T${time}`).toJSON()) || undefined;

export function searchOf({ text, show = "", agent, workspace, session, from, to }: Params): HistoryQuery {
  const days = { since: instant(from, "00:00"), until: instant(to, "23:59:59.999") };
  return { ...KINDS[show], text, agent, workspace, session, ...days };
}

function SearchBox({ text = "", onSearch }: { text?: string; onSearch(text: string): void }): JSX.Element {
  const [typed, setTyped] = useState(text);
  useEffect(() => setTyped((now) => (now.trim() === text ? now : text)), [text]);
  useEffect(() => {
    const timer = setTimeout(() => typed.trim() === text || onSearch(typed.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label="Search the ledger"
      placeholder="Search commands, files, agents…"
      maxLength={MAX_SEARCH}
      {...VERBATIM}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

export function Filters({ params, amend }: Route): JSX.Element {
  const { text, show, agent, workspace, session } = params;
  const { agents = [], sessions = [] } = useQuery("history.overview", { agent, workspace, ...HURRY }).data ?? {};
  const set = (name: string) => (value: string) => amend({ [name]: value, pages: undefined });
  const began = new Map(sessions.map((each) => [each.session, `${shortDate(each.first)} · `]));
  const day = (label: string, name: string): JSX.Element => (
    <label class="field">
      {label}
      <input type="date" value={params[name] ?? ""} onChange={(event) => set(name)(event.currentTarget.value)} />
    </label>
  );
  return (
    <>
      <SearchBox text={text} onSearch={set("text")} />
      <div class="filters">
        <Picker label="Show" none="Everything" value={show} choices={Object.keys(KINDS)} onPick={set("show")} />
        <Picker label="Agent" none="All" value={agent} choices={agents} onPick={set("agent")} />
        <PlacePicker none="All" value={workspace} onPick={set("workspace")} />
        <Picker
          label="Session"
          none="All"
          value={session}
          choices={[...began.keys()]}
          nameOf={(id) => `${began.get(id) ?? ""}${id}`}
          onPick={set("session")}
        />
        {day("From", "from")}
        {day("To", "to")}
      </div>
    </>
  );
}
