import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { HistoryStats, Period, Verification } from "../../daemon/protocol.js";
import { useQuery } from "../daemon.js";
import { numeral } from "../format.js";
import { Folded, Loaded, Problem, Section } from "../parts.js";
import { Code, Sentence } from "../text.js";
import { Chart } from "./chart.js";
import { Ledger } from "./ledger.js";

const PERIODS: readonly (readonly [Period, string])[] = [
  ["day", "24 hours"],
  ["week", "7 days"],
  ["month", "30 days"],
];

const MAX_CAUSES = 4;
const STATS_EVERY_MS = 30_000;

function Causes({ causes }: Pick<HistoryStats, "causes">): JSX.Element {
  if (causes.length === 0) return <p class="muted">No call asked in this period.</p>;
  return (
    <Folded items={causes} limit={MAX_CAUSES} noun="causes">
      {(shown) => (
        <ol class="list causes">
          {shown.map(({ cause, count, example }) => (
            <li key={cause}>
              <span class="tag asked">{`${numeral(count)}×`}</span>
              <div class="grow">
                <Sentence text={cause} />
                <p class="muted small">
                  As in <Code text={example} />
                </p>
              </div>
            </li>
          ))}
        </ol>
      )}
    </Folded>
  );
}

function ChainState({ chain }: { chain: Verification }): JSX.Element {
  if (!chain.ok) return <Problem text={`The chain is broken: ${chain.message}.`} />;
  return (
    <p>
      <strong class="allowed">✓ The chain verifies</strong>{" "}
      <span class="muted whole">{`· ${numeral(chain.entries)} ${chain.entries === 1 ? "entry" : "entries"}`}</span>
    </p>
  );
}

function Chain(): JSX.Element {
  const query = useQuery("history.verify", {}, { live: false });
  return (
    <div class="chain">
      <div class="grow" aria-live="polite">
        {query.loading ? (
          <p class="muted">Checking the chain…</p>
        ) : (
          <Loaded query={query}>{(chain) => !query.problem && <ChainState chain={chain} />}</Loaded>
        )}
      </div>
      <button type="button" class="quiet" onClick={query.reload}>
        Recheck
      </button>
    </div>
  );
}

export function History(): JSX.Element {
  const [period, setPeriod] = useState<Period>("day");
  const stats = useQuery("history.stats", { period }, { everyMs: STATS_EVERY_MS });
  const periods = (
    <fieldset class="segments" aria-label="Period">
      {PERIODS.map(([each, label]) => (
        <button key={each} type="button" aria-pressed={each === period} onClick={() => setPeriod(each)}>
          {label}
        </button>
      ))}
    </fieldset>
  );
  return (
    <>
      <Chain />
      <Section title="Calls" aside={periods}>
        <Loaded query={stats}>{(data) => <Chart stats={data} />}</Loaded>
      </Section>
      {stats.data && (
        <Section title="Commonest causes of questions">
          <Causes causes={stats.data.causes} />
        </Section>
      )}
      <Ledger />
    </>
  );
}
