import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { Card, CardCall } from "../../daemon/protocol.js";
import { Effects, Reasons } from "../effects.js";
import { counted, lastName } from "../format.js";
import { Fact, RiskTag, When } from "../parts.js";
import { Code, Sentence, Source, Text } from "../text.js";
import { Answers } from "./answers.js";
import { Diff } from "./diff.js";

const LONG_TEXT = 1000;

/** The text is whole and has no scroll bar of its own, so the way to the buttons leads past its end. */
function Subject({ call: { tool, summary, text, diff } }: { call: CardCall }): JSX.Element {
  if (diff) return <Diff title={summary} lines={diff} />;
  const shown = text ?? summary;
  return (
    <div class="block">
      {tool !== "Bash" && (
        <p class="caption">
          <Code text={tool} />
        </p>
      )}
      {shown.length > LONG_TEXT && <p class="caption">{`${counted(shown.length, "character")}: read to the end`}</p>}
      <pre>
        <Source text={shown} />
      </pre>
    </div>
  );
}

function Call({ call, card }: { call: CardCall; card: Card }): JSX.Element {
  const { cwd = card.project, effects, reasons } = call;
  const [deciding, ...others] = reasons;
  return (
    <div class="stack">
      <Subject call={call} />
      <dl class="facts">
        <Fact name="Runs in">{cwd !== card.project && <Code text={cwd} />}</Fact>
        <Fact name="It would">{effects.length > 0 && <Effects effects={effects} />}</Fact>
      </dl>
      <details class="more">
        <summary>Why it asks</summary>
        <dl class="facts">
          <Fact name="Because">{deciding && <Sentence text={deciding} />}</Fact>
          <Fact name="Also">{others.length > 0 && <Reasons reasons={others} />}</Fact>
          <Fact name="Project">
            <Code text={card.project} />
          </Fact>
          <Fact name="Session id">
            <Code text={card.session} />
          </Fact>
          <Fact name="Fingerprint">
            <Code text={call.fingerprint} />
          </Fact>
        </dl>
      </details>
    </div>
  );
}

export function RequestCard({ card }: { card: Card }): JSX.Element {
  const { agent, project, created, risk, proposal, calls } = card;
  const id = useId();
  return (
    <article class="card" aria-labelledby={id}>
      <div class="stack">
        <header>
          <h2 id={id} tabIndex={-1}>
            <Text text={agent} /> <span class="muted">in</span> <Text text={lastName(project)} title={project} />
          </h2>
          <When time={created} />
          <RiskTag risk={risk} />
        </header>
        {proposal && <p class="muted">{`A proposal: one answer settles these ${calls.length} calls.`}</p>}
        <ol class={proposal ? "calls numbered" : "calls"}>
          {calls.map((call) => (
            <li key={call.fingerprint}>
              <Call call={call} card={card} />
            </li>
          ))}
        </ol>
      </div>
      <Answers card={card} titleId={id} />
    </article>
  );
}
