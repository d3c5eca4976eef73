import type { JSX } from "preact";
import type { HistoryStats, Period, Verification } from "../../daemon/protocol.js";
import { HURRY, useQuery } from "../daemon.js";
import { numeral } from "../format.js";
import { Folded, Loaded, Problem, Reading, Section } from "../parts.js";
import { hrefOf, type Params, type Route } from "../route.js";
import { Code, Sentence } from "../text.js";
import { Chart } from "./chart.js";
import { Ledger, OneEntry } from "./ledger.js";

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

function ChainState({ chain, params }: { chain: Verification; params: Params }): JSX.Element {
  if (!chain.ok) {
    // Where entries are missing, the last one before them is shown.
    const seq = chain.problem === "gap" || chain.problem === "truncated" ? chain.seq - 1 : chain.seq;
    return (
      <Problem text={`The chain is broken: ${chain.message}.`}>
        {seq > 0 && (
          <a class="whole" href={hrefOf("History", { ...params, entry: String(seq) })}>{`Show entry ${seq}`}</a>
        )}
      </Problem>
    );
  }
  return (
    <p>
      <strong class="allowed">✓ The chain verifies</strong>{" "}
      <span class="muted whole">{`· ${numeral(chain.entries)} ${chain.entries === 1 ? "entry" : "entries"}`}</span>
    </p>
  );
}

function Chain({ params }: Route): JSX.Element {
  const query = useQuery("history.verify", {}, { live: false });
  return (
    <div class="chain">
      <div class="grow" aria-live="polite">
        {query.loading ? (
          <p class="muted">Checking the chain…</p>
        ) : (
          <Loaded query={query}>{(chain) => !query.problem && <ChainState chain={chain} params={params} />}</Loaded>
        )}
      </div>
      <button type="button" class="quiet" onClick={query.reload}>
        Recheck
      </button>
    </div>
  );
}

export function History(route: Route): JSX.Element {
  const { params, amend } = route;
  const period = PERIODS.find(([each]) => each === params.period)?.[0] ?? "day";
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const stats = useQuery("history.stats", { period, timeZone, ...HURRY }, { everyMs: STATS_EVERY_MS });
  const periods = (
    <fieldset class="segments" aria-label="Period">
      {PERIODS.map(([each, label]) => (
        <button key={each} type="button" aria-pressed={each === period} onClick={() => amend({ period: each })}>
          {label}
        </button>
      ))}
    </fieldset>
  );
  return (
    <>
      <Chain {...route} />
      {params.entry && <OneEntry seq={Number(params.entry)} />}
      <Section title="Calls" aside={periods}>
        <Loaded query={stats}>{(data) => <Chart stats={data} />}</Loaded>
        {stats.data?.partial && <Reading />}
      </Section>
      {stats.data && (
        <Section title="Commonest causes of questions">
          <Causes causes={stats.data.causes} />
        </Section>
      )}
      <Ledger {...route} />
    </>
  );
}
