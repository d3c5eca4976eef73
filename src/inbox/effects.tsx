import type { JSX } from "preact";
import type { CardEffect } from "../daemon/protocol.js";
import { counted } from "../model/text.js";
import { numeral } from "./format.js";
import { Fact, Folded } from "./parts.js";
import { Code, Sentence } from "./text.js";

const MAX_FILES = 12;

function LostFiles({ files = [], total = files.length }: CardEffect): JSX.Element {
  const unlisted = total - files.length;
  return (
    <div class="lost-files">
      <strong>{total > MAX_FILES ? `${counted(total, "file")} would be lost` : "Would be lost"}</strong>
      <Folded items={files} limit={MAX_FILES} noun="files" total={total}>
        {(shown) => (
          <ul>
            {shown.map((file) => (
              <li key={file}>
                <Code text={file} />
              </li>
            ))}
            {shown.length === files.length && unlisted > 0 && <li>{`and ${numeral(unlisted)} more`}</li>}
          </ul>
        )}
      </Folded>
    </div>
  );
}

export const Reasons = ({ reasons }: { reasons: readonly string[] }): JSX.Element => (
  <ul class="points">
    {[...new Set(reasons)].map((reason) => (
      <li key={reason}>
        <Sentence text={reason} />
      </li>
    ))}
  </ul>
);

/** The gate words a reason as the effect, a colon, and why. A discard's names its files in between. */
function whyIn(reason: string, { text, files = [] }: CardEffect): string | undefined {
  const lead = [text, ...files.slice(0, 1)].join(": ");
  const colon = reason.indexOf(": ", lead.length);
  return reason.startsWith(`${text}: `) && reason.startsWith(lead) && colon >= 0 ? reason.slice(colon + 2) : undefined;
}

function EffectItem({ effect, reason }: { effect: CardEffect; reason?: string }): JSX.Element {
  const { text, files = [] } = effect;
  const why = reason && whyIn(reason, effect);
  return (
    <li>
      <Sentence text={text} />
      {why && (
        <p class="muted small">
          <Sentence text={why} />
        </p>
      )}
      {files.length > 0 && <LostFiles {...effect} />}
    </li>
  );
}

interface Props {
  readonly effects: readonly CardEffect[];
  readonly reasons: readonly string[];
}

/** Rows for a list of facts: each effect with its reason, the deciding ones first. None is ever folded away. */
export function Explanation({ effects, reasons }: Props): JSX.Element {
  const explained = effects
    .map((effect) => {
      const index = reasons.findIndex((reason) => whyIn(reason, effect));
      return { effect, reason: reasons[index], rank: index < 0 ? reasons.length : index };
    })
    .sort((a, b) => a.rank - b.rank);
  const others = reasons.filter((reason) => !explained.some((each) => each.reason === reason));
  return (
    <>
      <Fact name="It would">
        {explained.length > 0 && (
          <ul class="points">
            {explained.map(({ effect, reason }) => (
              <EffectItem key={JSON.stringify(effect)} effect={effect} reason={reason} />
            ))}
          </ul>
        )}
      </Fact>
      <Fact name="Because">{others.length > 0 && <Reasons reasons={others} />}</Fact>
    </>
  );
}
