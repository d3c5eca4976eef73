import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Grant, Permissions } from "../../daemon/protocol.js";
import { ruleText } from "../../model/policy.js";
import { useAct } from "../daemon.js";
import { Folded, Form, Section, VERBATIM, When } from "../parts.js";
import { Place } from "../places.js";
import { Removable } from "../removable.js";
import { Code, Text } from "../text.js";

const MAX_ROWS = 30;

function reachOf(grant: Grant): string {
  switch (grant.scope) {
    case "always":
      return "Always";
    case "session":
      return `Session ${grant.session}`;
    case "once":
      return "One run, not yet used,";
    case "rejection":
      return `Rejected${grant.asker ? ` for session ${grant.asker.session}` : ""}`;
  }
}

function GrantRow({ grant }: { grant: Grant }): JSX.Element {
  const act = useAct();
  const { id, by, created, expires, repository } = grant;
  return (
    <Removable verb="Revoke" onRemove={() => act("permission.revoke", { id }, "Revoked.")}>
      <Code text={"rule" in grant ? ruleText(grant.rule) : grant.summary || grant.fingerprint} />
      {grant.scope === "rejection" && grant.note && (
        <p>
          <q>
            <Text text={grant.note} />
          </q>
        </p>
      )}
      <p class="muted small">
        <Text text={`${reachOf(grant)}${repository && " in "}`} />
        {repository && <Place path={repository} />} · <Text text={by} /> · <When time={created} />
        {expires !== undefined && (
          <>
            {" · lapses "}
            <When time={expires} />
          </>
        )}
      </p>
    </Removable>
  );
}

function GrantList({ grants, noun, none }: { grants: readonly Grant[]; noun: string; none: string }): JSX.Element {
  if (grants.length === 0) return <p class="muted">{none}</p>;
  return (
    <Folded items={grants.toReversed()} limit={MAX_ROWS} noun={noun}>
      {(shown) => (
        <ul class="list">
          {shown.map((grant) => (
            <GrantRow key={grant.id} grant={grant} />
          ))}
        </ul>
      )}
    </Folded>
  );
}

function NewGrant({ repository, offered = "" }: { repository: string; offered?: string }): JSX.Element {
  const act = useAct();
  const [rule, setRule] = useState(offered);
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (offered) box.current?.focus();
  }, [offered]);
  async function grant(): Promise<void> {
    if (await act("permission.grant", { rule: rule.trim(), repository }, "Granted.")) setRule("");
  }
  return (
    <Form onSubmit={grant}>
      <label class="field grow">
        <span>
          Add a rule for <Place path={repository} />
        </span>
        <input
          ref={box}
          class="mono"
          placeholder="command(npm test *)"
          required
          {...VERBATIM}
          value={rule}
          onInput={(event) => setRule(event.currentTarget.value)}
        />
      </label>
      <button type="submit">Grant</button>
    </Form>
  );
}

/** `offered` is a rule that a link has put in the box. */
export const Grants = ({ grants, repository, reach, offered }: Permissions & { offered?: string }): JSX.Element => (
  <Section title="Grants">
    <GrantList
      grants={grants.filter(({ scope }) => scope !== "rejection")}
      noun="grants"
      none="None yet. The rules that your answers save are listed here."
    />
    {reach !== "none" && <NewGrant repository={repository} offered={offered} />}
  </Section>
);

export const Rejections = ({ grants }: Permissions): JSX.Element => (
  <Section title="Rejections">
    <GrantList
      grants={grants.filter(({ scope }) => scope === "rejection")}
      noun="calls"
      none="None. A call that you reject is refused until you take that back here."
    />
  </Section>
);
