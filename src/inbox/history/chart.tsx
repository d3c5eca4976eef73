import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Counts, HistoryStats, Outcome } from "../../daemon/protocol.js";
import { capitalised, clockTime, numeral, shortDate } from "../format.js";

type Buckets = HistoryStats["buckets"];

const OUTCOMES: readonly Outcome[] = ["allowed", "contained", "asked", "denied"];
const HALF_DAY_MS = 43_200_000;
const MAX_LABELS = 4;

const totalOf = (counts: Counts): number => OUTCOMES.reduce((sum, outcome) => sum + counts[outcome], 0);

/** A round number that holds `count`, and whose half is whole too. */
function ceilingOver(count: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(count / 2)));
  return Math.max(1, Math.ceil(count / step)) * step;
}

function labeller([first, second]: Buckets): (start: string) => string {
  const daily = first && second && Date.parse(second.start) - Date.parse(first.start) >= HALF_DAY_MS;
  return daily ? shortDate : clockTime;
}

/** The chart's figures, for a screen reader. */
function Figures({ buckets }: { buckets: Buckets }): JSX.Element {
  const labelOf = labeller(buckets);
  return (
    <div class="unseen">
      <table>
        <caption>Calls over time</caption>
        <thead>
          <tr>
            <th scope="col">From</th>
            {OUTCOMES.map((outcome) => (
              <th key={outcome} scope="col">
                {outcome}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {buckets.filter(totalOf).map((bucket) => (
            <tr key={bucket.start}>
              <th scope="row">{labelOf(bucket.start)}</th>
              {OUTCOMES.map((outcome) => (
                <td key={outcome}>{bucket[outcome]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Stacked bars. The legend gives the period's totals, or those of the bar that is pointed at. */
export function Chart({ stats: { buckets, totals } }: { stats: HistoryStats }): JSX.Element {
  const [pointed, setPointed] = useState<string>();
  const chosen = buckets.find(({ start }) => start === pointed);
  const ceiling = ceilingOver(Math.max(...buckets.map(totalOf)));
  const labelOf = labeller(buckets);
  const labelEvery = Math.ceil(buckets.length / MAX_LABELS);
  const isLabelled = (index: number): boolean => index % labelEvery === Math.floor((labelEvery - 1) / 2);

  return (
    <>
      <p class="muted small span">{chosen ? `${labelOf(chosen.start)} only` : "In the whole period"}</p>
      <dl class="totals">
        {OUTCOMES.map((outcome) => (
          <div key={outcome}>
            <dt class={outcome}>{capitalised(outcome)}</dt>
            <dd>{numeral((chosen ?? totals)[outcome])}</dd>
          </div>
        ))}
      </dl>
      <div class="chart" role="img" aria-label="Chart of allowed, contained, asked and denied calls over time">
        <div class="scale">
          {[ceiling, ceiling / 2, 0].map((mark) => (
            <span key={mark}>{numeral(mark)}</span>
          ))}
        </div>
        <div class="bars" onPointerLeave={({ pointerType }) => pointerType === "touch" || setPointed(undefined)}>
          {buckets.map((bucket, index) => (
            <div
              key={bucket.start}
              class={bucket === chosen ? "column chosen" : "column"}
              onPointerEnter={() => setPointed(bucket === chosen ? undefined : bucket.start)}
            >
              {OUTCOMES.filter((outcome) => bucket[outcome] > 0).map((outcome) => (
                <i key={outcome} class={outcome} style={{ height: `${(100 * bucket[outcome]) / ceiling}%` }} />
              ))}
              {(chosen ? bucket === chosen : isLabelled(index)) && <span>{labelOf(bucket.start)}</span>}
            </div>
          ))}
        </div>
      </div>
      <Figures buckets={buckets} />
    </>
  );
}
