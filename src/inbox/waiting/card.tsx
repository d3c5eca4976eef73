import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { Card, CardCall, CardStep } from "../../daemon/protocol.js";
import { counted } from "../../model/text.js";
import { Diff } from "../diff.js";
import { Explanation, Reasons } from "../effects.js";
import { Fact, RiskTag, TimeLeft, When } from "../parts.js";
import { Place } from "../places.js";
import { hrefOf } from "../route.js";
import { Code, Sentence, Source, Text } from "../text.js";
import { type Answering, Answers } from "./answers.js";

const LONG_TEXT = 1000;

type Shown = Pick<CardCall, "tool" | "summary" | "text" | "diff">;

interface CallProps<Call = CardCall> {
  readonly call: Call;
  readonly project: string;
}

/** The text is whole and has no scroll bar of its own, so the way to the buttons leads past its end. */
function Subject({ call: { tool, summary, text, diff }, project }: CallProps<Shown>): JSX.Element {
  if (diff) return <Diff title={summary.replace(`${tool} ${project}/`, () => `${tool} `)} lines={diff} />;
  const shown = text ?? summary;
  return (
    <div class="block">
      {tool !== "Bash" && text !== undefined && (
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

const isDestructive = ({ question }: CardCall): boolean => (question?.loses.length ?? 0) > 0;

function Call({ call, project }: CallProps): JSX.Element {
  const { cwd = project, question } = call;
  return (
    <div class="stack">
      {question && (
        <p class="says">
          <Sentence text={question.says} />
        </p>
      )}
      {isDestructive(call) && (
        <div class="losses" role="note">
          <strong>Destructive</strong>
          <Reasons reasons={question?.loses ?? []} />
        </div>
      )}
      <Subject call={call} project={project} />
      <dl class="facts">
        <Fact name="Runs in">{cwd !== project && <Code text={cwd} />}</Fact>
        <Explanation effects={call.effects} reasons={call.reasons} />
      </dl>
    </div>
  );
}

/** An action of the proposal that this card does not ask about. */
function Bystander({ call, project }: CallProps<Exclude<CardStep, { call: number }>>): JSX.Element {
  const { cwd = project, asks } = call;
  return (
    <div class="stack">
      <p class="muted">{asks ? "Needs an approval, apart from this one:" : "Needs no answer:"}</p>
      <Subject call={call} project={project} />
      {cwd !== project && (
        <dl class="facts">
          <Fact name="Runs in">
            <Code text={cwd} />
          </Fact>
        </dl>
      )}
    </div>
  );
}

function Steps({ card: { calls, project, steps = calls.map((_, call) => ({ call })) } }: { card: Card }): JSX.Element {
  function shown(step: CardStep, index: number): JSX.Element | undefined {
    if (!("call" in step)) return <Bystander call={step} project={project} />;
    const first = steps.findIndex((other) => "call" in other && other.call === step.call);
    if (first < index) return <strong>{`The same call as in step ${first + 1}, again.`}</strong>;
    const call = calls[step.call];
    return call && <Call call={call} project={project} />;
  }
  const asked = steps.filter((step) => "call" in step).length;
  const settled = asked === steps.length ? `these ${asked} calls` : `${asked} of these ${steps.length} calls`;
  return (
    <>
      {steps.length > 1 && <p class="muted">{`A proposal: one answer settles ${settled}.`}</p>}
      <ol class={steps.length > 1 ? "calls numbered" : "calls"}>
        {steps.map((step, index) => (
          <li key={index}>{shown(step, index)}</li>
        ))}
      </ol>
    </>
  );
}

const Particulars = ({ card: { project, session, calls } }: { card: Card }): JSX.Element => (
  <details class="more">
    <summary>Details</summary>
    <dl class="facts">
      <Fact name="Project">
        <Code text={project} />
      </Fact>
      <Fact name="Session">
        <a href={hrefOf("Sessions", { workspace: project, session })}>
          <Code text={session} />
        </a>
      </Fact>
      {calls.map(({ fingerprint }) => (
        <Fact key={fingerprint} name="Fingerprint">
          <Code text={fingerprint} />
        </Fact>
      ))}
    </dl>
  </details>
);

export function RequestCard(answering: Answering): JSX.Element {
  const { card } = answering;
  const { agent, project, created, expires, risk } = card;
  const id = useId();
  return (
    <article class={card.calls.some(isDestructive) ? "card destructive" : "card"} aria-labelledby={id}>
      <div class="stack">
        <header>
          <h2 id={id} tabIndex={-1}>
            <Text text={agent} /> <span class="muted">in</span> <Place path={project} />
          </h2>
          <When time={created} />
          <TimeLeft until={expires} />
          <RiskTag risk={risk} />
        </header>
        <Steps card={card} />
        <Particulars card={card} />
      </div>
      <Answers {...answering} titleId={id} />
    </article>
  );
}
