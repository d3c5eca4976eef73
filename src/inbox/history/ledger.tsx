import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { HistoryQuery } from "../../daemon/protocol.js";
import { useQuery } from "../daemon.js";
import { Loaded, Section, VERBATIM } from "../parts.js";
import { EntryRow } from "./entry.js";

const PAGE_ROWS = 25;
const TYPING_MS = 250;
const EVERY_MS = 5000;
const MAX_SEARCH = 1000;

const FILTERS: Readonly<Record<string, HistoryQuery>> = {
  Everything: {},
  "Calls that passed": { kind: "call", decision: "allow" },
  "Calls that asked": { kind: "call", decision: "ask" },
  "Calls that were denied": { kind: "call", decision: "deny" },
  Answers: { kind: "answer" },
  Grants: { kind: "grant" },
  Revocations: { kind: "revoke" },
  "Tier changes": { kind: "tier" },
  "Trusted policies": { kind: "trust" },
  Tokens: { kind: "token" },
  Undos: { kind: "undo" },
};

/** `typed`, once it has stopped changing. */
function usePaused(typed: string): string {
  const [text, setText] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return text;
}

function Pages({ search }: { search: HistoryQuery }): JSX.Element {
  const key = JSON.stringify(search);
  const [trail, setTrail] = useState<{ key: string; starts: readonly number[] }>({ key, starts: [] });
  const starts = trail.key === key ? trail.starts : [];
  // Older pages do not change, and a search may read the whole ledger.
  const follows = starts.length === 0 && !search.text;
  const query = useQuery(
    "history.list",
    { ...search, before: starts.at(-1), limit: PAGE_ROWS },
    { live: follows, everyMs: follows ? EVERY_MS : undefined },
  );
  const next = query.data?.next;

  const turner = (label: string, to: readonly number[] | undefined): JSX.Element => (
    <button
      type="button"
      aria-disabled={!to || query.loading}
      onClick={({ currentTarget }) => {
        if (!to || query.loading) return;
        setTrail({ key, starts: to });
        currentTarget.closest("section")?.scrollIntoView();
      }}
    >
      {label}
    </button>
  );

  return (
    <Loaded query={query}>
      {({ rows }) => (
        <>
          <p class={rows.length === 0 ? "muted" : "unseen"} aria-live="polite">
            {rows.length === 0 && "No entries match."}
          </p>
          <ol class="entries" aria-busy={query.loading}>
            {rows.map((row) => (
              <EntryRow key={row.entry.seq} row={row} />
            ))}
          </ol>
          {(starts.length > 0 || next !== undefined) && (
            <nav class="pages" aria-label="Pages">
              {turner("Newer", starts.length > 0 ? starts.slice(0, -1) : undefined)}
              <span class="muted" aria-live="polite">{`Page ${starts.length + 1}`}</span>
              {turner("Older", next === undefined ? undefined : [...starts, next])}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Ledger(): JSX.Element {
  const [typed, setTyped] = useState("");
  const [filter, setFilter] = useState("Everything");
  const text = usePaused(typed.trim());
  return (
    <Section title="Ledger">
      <div class="row wrap">
        <input
          type="search"
          class="grow"
          aria-label="Search the ledger"
          placeholder="Search commands, files, agents…"
          maxLength={MAX_SEARCH}
          {...VERBATIM}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <select aria-label="Show" value={filter} onChange={(event) => setFilter(event.currentTarget.value)}>
          {Object.keys(FILTERS).map((label) => (
            <option key={label}>{label}</option>
          ))}
        </select>
      </div>
      <Pages search={{ ...FILTERS[filter], text }} />
    </Section>
  );
}
