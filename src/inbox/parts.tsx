import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import type { Risk } from "../daemon/protocol.js";
import { daemonNow } from "./api.js";
import { type Query, useDaemon } from "./daemon.js";
import { capitalised, duration, fromNow, fullTime, numeral } from "./format.js";
import { Text } from "./text.js";

const TICK_MS = 20_000;

/** For a text box that takes a command or a rule, which a phone must not correct. */
export const VERBATIM = { autocapitalize: "off", autocomplete: "off", autocorrect: "off", spellcheck: false } as const;

/** Where the keyboard goes when what it was on is gone: never to another button. */
export const focusHeading = (): void => document.querySelector("h1")?.focus({ preventScroll: true });

export const Brand = (): JSX.Element => (
  <span class="brand">
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <path d="M2 2h5v3h2.5V2h5v3H17V2h5v20h-6v-8a4 4 0 0 0-8 0v8H2z" />
    </svg>
    <span>Sallyport</span>
  </span>
);

export const RiskTag = ({ risk }: { risk: Risk }): JSX.Element => (
  <span class={`tag ${risk}`}>{`${capitalised(risk)} risk`}</span>
);

export const Reading = (): JSX.Element => <p class="muted small">Still reading the ledger…</p>;

function useTick(everyMs: number): void {
  const [, setNow] = useState(0);
  useEffect(() => {
    const tick = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(tick);
  }, [everyMs]);
}

export function When({ time }: { time: number }): JSX.Element {
  useTick(TICK_MS);
  return <time title={fullTime(time)}>{fromNow(time)}</time>;
}

export function TimeLeft({ until }: { until: number }): JSX.Element {
  useTick(1000);
  const leftMs = Math.max(0, until - daemonNow());
  return (
    <time class={leftMs < 60_000 ? "left urgent" : "left"} title={`Until ${fullTime(until)}`}>
      {`${duration(leftMs)} left`}
    </time>
  );
}

export const Problem = ({ text, children }: { text: string; children?: ComponentChildren }): JSX.Element => (
  <div class="problem" role="alert">
    <Text text={text} />
    {children}
  </div>
);

export function Form({ onSubmit, children }: { onSubmit(): unknown; children: ComponentChildren }): JSX.Element {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return (
    <form class="row" onSubmit={submit}>
      {children}
    </form>
  );
}

interface SectionProps {
  readonly title: string;
  /** Goes beside the title. */
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps): JSX.Element {
  const id = useId();
  return (
    <section class="panel stack" aria-labelledby={id}>
      <div class="heading">
        <h2 id={id} tabIndex={-1}>
          {title}
        </h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

interface LoadedProps<Data> {
  readonly query: Query<Data>;
  children(data: Data): ComponentChildren;
}

/** What a query found, or why there is nothing to show. */
export function Loaded<Data>({ query: { data, problem, reload }, children }: LoadedProps<Data>): JSX.Element {
  const { lost } = useDaemon();
  return (
    <>
      {problem && !lost && (
        <Problem text={problem}>
          <button type="button" onClick={reload}>
            Retry
          </button>
        </Problem>
      )}
      {data !== undefined && children(data)}
      {data === undefined && (lost || !problem) && (
        <p class="muted loading">{lost ? "This will load when the daemon is back." : "Loading…"}</p>
      )}
    </>
  );
}

interface FoldedProps<Item> {
  readonly items: readonly Item[];
  readonly limit: number;
  /** What the items are, in the plural. */
  readonly noun: string;
  /** How many there are, where `items` are only the first. */
  readonly total?: number;
  children(shown: readonly Item[]): ComponentChildren;
}

/** The start of a long list, with a button for the rest. */
export function Folded<Item>({ items, limit, noun, total = items.length, children }: FoldedProps<Item>): JSX.Element {
  const [open, setOpen] = useState(false);
  const amount = total > items.length ? `${numeral(items.length)} of ${numeral(total)}` : `all ${numeral(total)}`;
  return (
    <>
      {children(open ? items : items.slice(0, limit))}
      {items.length > limit && (
        <button type="button" class="quiet unfold" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? `Show only the first ${limit}` : `Show ${amount} ${noun}`}
        </button>
      )}
    </>
  );
}

/** One row of a `<dl class="facts">`. It is left out where there is nothing to say. */
export const Fact = ({ name, children }: { name: string; children: ComponentChildren }): JSX.Element | null =>
  children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;
