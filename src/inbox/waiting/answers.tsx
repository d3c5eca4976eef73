import type { JSX } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import type { Card, ParamsOf } from "../../daemon/protocol.js";
import { useAct, useDaemon } from "../daemon.js";
import { capitalised } from "../format.js";
import { Form } from "../parts.js";
import { Code } from "../text.js";
import { useSteadiness } from "./steady.js";

type Answer = ParamsOf<"inbox.answer">["answer"];

const MAX_NOTE = 2000;

const WORDS: Readonly<Record<Answer, { readonly hint: string; readonly done: string }>> = {
  once: { hint: "Let this through one time", done: "Approved for one run." },
  session: { hint: "Approve, and save the rule for this session", done: "Approved, and saved for this session." },
  always: { hint: "Approve, and save the rule for this repository", done: "Approved, and saved for this repository." },
  reject: {
    hint: "Refuse this to the session that asked",
    done: "Rejected. You can take that back in Permissions.",
  },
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

export function Answers({ card, titleId }: { card: Card; titleId: string }): JSX.Element {
  const { id, revision } = card;
  const { lost } = useDaemon();
  const act = useAct();
  const savesId = useId();
  const buttons = useRef<HTMLDivElement>(null);
  const [steady, steadiness] = useSteadiness(buttons, revision);
  const [note, setNote] = useState("");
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
    if (await act("inbox.answer", { id, revision, answer, note: said }, WORDS[answer].done)) {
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
        title={WORDS[answer].hint}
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
            onInput={(event) => setNote(event.currentTarget.value)}
          />
          {button("reject", "danger")}
        </Form>
      </div>
    </footer>
  );
}
