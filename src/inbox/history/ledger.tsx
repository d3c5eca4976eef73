import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { HURRY, useQuery } from "../daemon.js";
import { Loaded, Reading, Section } from "../parts.js";
import type { Route } from "../route.js";
import { EntryRow } from "./entry.js";
import { Filters, searchOf } from "./filters.js";

const PAGE_ROWS = 25;
const EVERY_MS = 5000;

/** While any row is open, the page stays where it was, so that new entries cannot push that row off it. */
interface Pin {
  /** The search and the page that it is for. */
  readonly key: string;
  readonly before: number;
  readonly open: readonly number[];
}

function Pages({ params, amend }: Route): JSX.Element {
  const search = searchOf(params);
  const starts = params.pages?.match(/[1-9]\d*/g)?.map(Number) ?? [];
  const key = JSON.stringify([search, starts]);
  const [lastPin, setPin] = useState<Pin>();
  const pin = lastPin?.key === key && lastPin.open.length > 0 ? lastPin : undefined;
  const before = pin?.before ?? starts.at(-1);
  const query = useQuery("history.list", { ...search, before, limit: PAGE_ROWS, ...HURRY }, { everyMs: EVERY_MS });
  const { next, rows: [newest] = [] } = query.data ?? {};

  function toggle(seq: number, isOpen: boolean): void {
    const others = pin?.open.filter((each) => each !== seq) ?? [];
    setPin({ key, before: pin?.before ?? (newest?.entry.seq ?? 0) + 1, open: isOpen ? [...others, seq] : others });
  }

  const turner = (label: string, to: readonly number[] | undefined): JSX.Element => (
    <button
      type="button"
      aria-disabled={!to || query.loading}
      onClick={({ currentTarget }) => {
        if (!to || query.loading) return;
        amend({ pages: to.join("-") });
        currentTarget.closest("section")?.scrollIntoView();
      }}
    >
      {label}
    </button>
  );

  return (
    <Loaded query={query}>
      {({ rows, partial }) => (
        <>
          <p class={rows.length === 0 && !partial ? "muted" : "unseen"} aria-live="polite">
            {rows.length === 0 && !partial && "No entries match."}
          </p>
          <ol key={key} class="entries" aria-busy={query.loading}>
            {rows.map((row) => (
              <EntryRow key={row.entry.seq} row={row} onToggle={(isOpen) => toggle(row.entry.seq, isOpen)} />
            ))}
          </ol>
          {partial && <Reading />}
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

export const Ledger = (route: Route): JSX.Element => (
  <Section title="Ledger">
    <Filters {...route} />
    <Pages {...route} />
  </Section>
);

/** The entry that a link names. */
export function OneEntry({ seq }: { seq: number }): JSX.Element {
  const query = useQuery("history.entry", { seq }, { live: false });
  return (
    <Section title={`Entry ${seq}`}>
      <Loaded query={query}>
        {(row) =>
          row ? (
            <ol class="entries">
              <EntryRow key={row.entry.seq} row={row} startsOpen />
            </ol>
          ) : (
            <p class="muted">The ledger has no such entry.</p>
          )
        }
      </Loaded>
    </Section>
  );
}
