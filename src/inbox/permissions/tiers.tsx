import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Permissions, Tier } from "../../daemon/protocol.js";
import { lowerTier, type Mode, TIERS } from "../../model/tier.js";
import { useAct } from "../daemon.js";
import { Fact, Form, Section } from "../parts.js";
import { Place } from "../places.js";
import { Removable } from "../removable.js";
import { Code, Text } from "../text.js";

const MEANINGS: Readonly<Record<Tier, string>> = {
  "read-only": "Agents read the project. Any change asks.",
  "workspace-write": "Agents read and change the project. The network and the rest of the machine ask.",
  "full-access": "Agents use the network and the machine, and may discard work. Secrets and protected files still ask.",
};

const MODES: Readonly<Record<Mode, string>> = {
  auto: "auto: what is above the tier asks",
  prompt: "prompt: every call asks",
  allow: "allow: nothing asks",
};

/** Choosing changes nothing, since arrow keys choose as they move. */
function TierChoice({ repository, reach, tier = "read-only", highestTier = tier }: Permissions): JSX.Element {
  const act = useAct();
  const [chosen, setChosen] = useState(tier);
  const isHeld = (each: Tier): boolean => lowerTier(each, highestTier) !== each;
  return (
    <Form onSubmit={() => act("permission.set_tier", { tier: chosen, repository }, `The tier is set to ${chosen}.`)}>
      <fieldset class="stack grow choices" aria-label="Tier">
        {TIERS.map((each) => (
          <label key={each}>
            <input
              type="radio"
              name="tier"
              checked={each === chosen}
              disabled={isHeld(each)}
              onChange={() => setChosen(each)}
            />
            <span>
              <strong>{each}</strong>{" "}
              {each === tier && <span class="tag">{reach === "daemon" ? "For this daemon's calls" : "In force"}</span>}
              <span class="muted small">
                {isHeld(each) ? `A policy or a role holds the tier at ${highestTier}.` : MEANINGS[each]}
              </span>
            </span>
          </label>
        ))}
        <button type="submit" disabled={chosen === tier || isHeld(chosen)}>
          Set tier
        </button>
      </fieldset>
    </Form>
  );
}

/** `heldAt` is the lower tier that is in force in its place. */
function SetTier({ tier, repository, session, heldAt }: Permissions["tiers"][number] & { heldAt?: Tier }): JSX.Element {
  const act = useAct();
  const reset = (): Promise<boolean> =>
    act("permission.set_tier", { tier: null, repository, session }, "The policy's tier holds again.");
  return (
    <Removable verb="Reset" onRemove={reset}>
      <strong>{tier}</strong> {heldAt && <span class="tag asked">{`Held at ${heldAt} by a policy`}</span>}
      <p class="muted small">
        <Text text={session === undefined ? `Set for ${repository}` : `Set for session ${session}`} />
      </p>
    </Removable>
  );
}

const Policy = ({ mode, policyFiles = [] }: Permissions): JSX.Element => (
  <dl class="facts">
    <Fact name="Mode">{mode && MODES[mode]}</Fact>
    <Fact name="Policy">
      {policyFiles.length === 0 && "the defaults"}
      {policyFiles.map((file) => (
        <p key={file}>
          <Code text={file} />
        </p>
      ))}
    </Fact>
  </dl>
);

/** `isJudged` says that the daemon knows what holds in the chosen repository. */
export function Tiers({ isJudged, ...listed }: Permissions & { isJudged: boolean }): JSX.Element | null {
  const { repository, tier, tiers } = listed;
  if (!isJudged && tiers.length === 0) return null;
  return (
    <Section title="Tiers" aside={isJudged && <Place path={repository} />}>
      {isJudged && <TierChoice key={`${repository} ${tier}`} {...listed} />}
      {isJudged && <Policy {...listed} />}
      {tiers.length > 0 && (
        <ul class="list" aria-label="Tiers set in place of the policy's">
          {tiers.map((each) => (
            <SetTier
              key={JSON.stringify([each.repository, each.session])}
              {...each}
              heldAt={each.repository === repository && each.tier !== tier ? tier : undefined}
            />
          ))}
        </ul>
      )}
    </Section>
  );
}
