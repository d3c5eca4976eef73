import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Permissions, Tier } from "../../daemon/protocol.js";
import { TIERS } from "../../model/tier.js";
import { useAct } from "../daemon.js";
import { lastName } from "../format.js";
import { Fact, Form, Section } from "../parts.js";
import { Code, Text } from "../text.js";
import { Removable } from "./removable.js";

const MEANINGS: Readonly<Record<Tier, string>> = {
  "read-only": "Agents read the project. Any change asks.",
  "workspace-write": "Agents read and change the project. The network and the rest of the machine ask.",
  "full-access": "Agents use the network and the machine, and may discard work. Secrets and protected files still ask.",
};

const MODES: Readonly<Record<Permissions["mode"], string>> = {
  auto: "auto: what is above the tier asks",
  prompt: "prompt: every call asks",
  allow: "allow: nothing asks",
};

/** Choosing changes nothing, since arrow keys choose as they move. */
function TierChoice({ tier }: { tier: Tier }): JSX.Element {
  const act = useAct();
  const [chosen, setChosen] = useState(tier);
  return (
    <Form onSubmit={() => act("permission.set_tier", { tier: chosen }, `The tier is set to ${chosen}.`)}>
      <fieldset class="stack grow choices" aria-label="Tier">
        {TIERS.map((each) => (
          <label key={each}>
            <input type="radio" name="tier" checked={each === chosen} onChange={() => setChosen(each)} />
            <span>
              <strong>{each}</strong> {each === tier && <span class="tag">In force</span>}
              <span class="muted small">{MEANINGS[each]}</span>
            </span>
          </label>
        ))}
        <button type="submit" disabled={chosen === tier}>
          Set tier
        </button>
      </fieldset>
    </Form>
  );
}

function SetTier({ tier, repository, session }: Permissions["tiers"][number]): JSX.Element {
  const act = useAct();
  const reset = (): Promise<boolean> =>
    act("permission.set_tier", { tier: null, repository, session }, "The policy's tier holds again.");
  return (
    <Removable verb="Reset" onRemove={reset}>
      <strong>{tier}</strong>
      <p class="muted small">
        <Text text={session === undefined ? `Set for ${repository}` : `Set for session ${session}`} />
      </p>
    </Removable>
  );
}

export const Tiers = ({ repository, tier, mode, policyFiles, tiers }: Permissions): JSX.Element => (
  <Section title="Tiers" aside={<Text text={lastName(repository)} title={repository} />}>
    <TierChoice key={tier} tier={tier} />
    <dl class="facts">
      <Fact name="Mode">{MODES[mode]}</Fact>
      <Fact name="Policy">
        {policyFiles.length === 0 && "the defaults"}
        {policyFiles.map((file) => (
          <p key={file}>
            <Code text={file} />
          </p>
        ))}
      </Fact>
    </dl>
    {tiers.length > 0 && (
      <ul class="list" aria-label="Tiers set in place of the policy's">
        {tiers.map((each) => (
          <SetTier key={JSON.stringify([each.repository, each.session])} {...each} />
        ))}
      </ul>
    )}
  </Section>
);
