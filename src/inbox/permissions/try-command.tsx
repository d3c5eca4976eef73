import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Outcome } from "../../daemon/protocol.js";
import { useQuery } from "../daemon.js";
import { Explanation } from "../effects.js";
import { Form, Loaded, RiskTag, Section, VERBATIM } from "../parts.js";
import { Place } from "../places.js";

const VERDICTS: Readonly<Record<Outcome, string>> = {
  allowed: "Would be allowed",
  contained: "Would be allowed, contained in the sandbox",
  asked: "Would ask",
  denied: "Would be denied",
};

/** It is judged again when a grant or a tier changes. */
function Verdict(tried: { command: string; repository: string }): JSX.Element {
  const query = useQuery("permission.try", tried);
  return (
    <Loaded query={query}>
      {({ outcome, risk, effects, reasons }) => (
        <div class="stack verdict">
          <p class="heading">
            <strong class={outcome}>{VERDICTS[outcome]}</strong>
            <RiskTag risk={risk} />
          </p>
          <dl class="facts">
            <Explanation effects={effects} reasons={reasons} />
          </dl>
        </div>
      )}
    </Loaded>
  );
}

export function TryCommand({ repository }: { repository: string }): JSX.Element {
  const [typed, setTyped] = useState("");
  const [tried, setTried] = useState<{ command: string; press: number }>();

  function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }

  return (
    <Section title="Try a command">
      <p class="muted">
        See what an agent in <Place path={repository} /> would be told. Nothing is run or recorded.
      </p>
      <Form onSubmit={() => setTried({ command: typed, press: (tried?.press ?? 0) + 1 })}>
        {/* A one-line box would drop the line breaks of a pasted script, and so judge another command. */}
        <textarea
          class="grow mono"
          aria-label="Command to try"
          placeholder="git push origin main"
          rows={typed.split("\n", 8).length}
          required
          {...VERBATIM}
          value={typed}
          onKeyDown={submitOnEnter}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            setTried(undefined);
          }}
        />
        <button type="submit" class="primary">
          Try
        </button>
      </Form>
      <div aria-live="polite">
        {tried && <Verdict key={tried.press} command={tried.command} repository={repository} />}
      </div>
    </Section>
  );
}
