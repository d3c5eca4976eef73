import type { JSX } from "preact";
import type { Step } from "../../daemon/protocol.js";
import { EntryRow } from "../history/entry.js";
import { hrefOf } from "../route.js";
import { Code, Text } from "../text.js";
import type { Offer } from "./undo.js";

export interface Undoable {
  /** The undo points that there are. */
  readonly commands?: readonly string[];
  readonly offer?: Offer;
}

interface Props extends Undoable {
  readonly steps: readonly Step[];
  readonly workspace: string;
}

function Ended({ exitCode, durationMs, actor, entry }: Step): JSX.Element {
  const took = durationMs !== undefined && `${(durationMs / 1000).toFixed(1)} s`;
  const more = [took, actor !== entry.agent && actor].filter(Boolean).join(" · ");
  return (
    <>
      {exitCode !== undefined && <strong class={exitCode === 0 ? "allowed" : "denied"}>{`Exit ${exitCode} `}</strong>}
      <Text text={more} />
    </>
  );
}

/** Contained code chooses what it is refused, so a rule is never granted here with one click. */
function Withheld({ what, rules, advice, workspace }: Step["withheld"][number] & { workspace: string }): JSX.Element {
  return (
    <div class="withheld">
      <Text text={`The sandbox withheld ${what}. ${advice ?? ""}`} />
      {rules.map((rule) => (
        <p key={rule}>
          <Code text={rule} /> <a href={hrefOf("Permissions", { repository: workspace, rule })}>Grant…</a>
        </p>
      ))}
    </div>
  );
}

export function Steps({ steps, workspace, commands = [], offer }: Props): JSX.Element {
  function shown(step: Step): JSX.Element {
    const command = commands.find((id) => step.cleared.includes(id));
    return (
      <EntryRow key={step.entry.seq} row={step} aside={<Ended {...step} />}>
        {step.withheld.map((each) => (
          <Withheld key={each.what} {...each} workspace={workspace} />
        ))}
        {command && (
          <button type="button" class="quiet below" onClick={() => offer?.({ title: step.summary, command })}>
            Undo this command…
          </button>
        )}
      </EntryRow>
    );
  }
  return <ol class="entries">{steps.map(shown)}</ol>;
}
