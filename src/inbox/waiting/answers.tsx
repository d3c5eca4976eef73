import type { JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import type { Card } from "../../daemon/protocol.js";
import { useDaemon } from "../daemon.js";
import { capitalised } from "../format.js";
import { Form } from "../parts.js";
import { Code } from "../text.js";
import { type Answer, sendAnswer } from "./send.js";
import { useSteadiness } from "./steady.js";

export interface Answering {
  readonly card: Card;
  /** What was typed before the card was last put on show. */
  readonly note: string;
  onNote(note: string): void;
  onAnswered(): void;
}

const MAX_NOTE = 2000;

const HINTS: Readonly<Record<Answer, string>> = {
  once: "Let this through one time",
  session: "Approve, and save the rule for this session",
  always: "Approve, and save the rule for this repository",
  reject: "Refuse this to the session that asked",
};

const rulesOf = ({ calls }: Card): string[] => [...new Set(calls.flatMap(({ rules }) => rules))];

function Saves({ card, id }: { card: Card; id: string }): JSX.Element {
  const rules = rulesOf(card);
  const subject = card.proposal ? "these calls" : "this call";
  return (
    <p class="saves" id={id}>
      {rules.length === 0 ? `No rule can cover ${subject}, so an approval is for one run.` : "Session and Always save "}
      {rules.map((rule) => (
        <>
          <Code text={rule} />{" "}
        </>
      ))}
      {rules.length > 0 && card.calls.some(({ rulesSuffice }) => !rulesSuffice) && (
        <strong>{`That covers only part of ${subject}, so you will be asked again next time.`}</strong>
      )}
    </p>
  );
}

export function Answers({
  card,
  note: kept,
  onNote,
  onAnswered,
  titleId,
}: Answering & { titleId: string }): JSX.Element {
  const { id, revision } = card;
  const { connection, lost, notify } = useDaemon();
  const savesId = useId();
  const buttons = useRef<HTMLDivElement>(null);
  const [steady, steadiness] = useSteadiness(buttons, revision);
  const [note, setNote] = useState(kept);
  const [sending, setSending] = useState(false);
  const ready = steady && !sending && !lost;

  async function send(answer: Answer): Promise<void> {
    if (sending || lost) return;
    const article = buttons.current?.closest("article");
    const neighbour = [article?.nextElementSibling, article?.previousElementSibling].find((each) =>
      each?.matches("article"),
    );
    setSending(true);
    const said = answer === "reject" ? note.trim() || undefined : undefined;
    const notice = await sendAnswer(connection, { id, revision, answer, note: said }, notify);
    notify(notice);
    connection.refresh();
    if (notice.kind === "done") {
      onAnswered();
      // To a heading, where a second Enter does nothing.
      (neighbour?.querySelector("h2") ?? document.querySelector("h1"))?.focus({ preventScroll: true });
    }
    setSending(false);
    steadiness.unsettle();
  }

  function button(answer: Answer, look?: string): JSX.Element {
    const saves = answer === "session" || answer === "always";
    return (
      <button
        type="button"
        class={look}
        title={HINTS[answer]}
        disabled={saves && rulesOf(card).length === 0}
        aria-disabled={!ready}
        aria-describedby={saves ? savesId : titleId}
        onPointerDown={(event) => steadiness.press(event)}
        onKeyDown={(event) => steadiness.press(event)}
        onClick={(event) => steadiness.accepts(event) && send(answer)}
      >
        {capitalised(answer)}
      </button>
    );
  }

  return (
    <footer class="stack">
      <Saves card={card} id={savesId} />
      <div class="answers" ref={buttons}>
        <div class="row approvals">
          {button("once", "primary")}
          {button("session")}
          {button("always")}
        </div>
        <Form onSubmit={() => note.trim() && send("reject")}>
          <input
            class="grow"
            aria-label="Note for the agent, sent if you reject"
            placeholder="Note for the agent"
            maxLength={MAX_NOTE}
            value={note}
            onInput={({ currentTarget: { value } }) => {
              setNote(value);
              onNote(value);
            }}
          />
          {button("reject", "danger")}
        </Form>
      </div>
    </footer>
  );
}
