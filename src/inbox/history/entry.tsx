import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { HistoryRow } from "../../daemon/protocol.js";
import { asObject } from "../../model/json.js";
import { Reasons } from "../effects.js";
import { capitalised, clockTime, fullTime, lastName, shortDate } from "../format.js";
import { Fact, OutcomeTag } from "../parts.js";
import { Code, Source, Text } from "../text.js";

type Entry = HistoryRow["entry"];

const isToday = (time: string): boolean => new Date(time).toDateString() === new Date().toDateString();

function Label({ row: { outcome, entry } }: { row: HistoryRow }): JSX.Element {
  if (entry.kind === "call" && outcome) return <OutcomeTag outcome={outcome} />;
  if (entry.kind !== "answer") return <span class="tag">{capitalised(entry.kind)}</span>;
  return <span class={`tag outlined ${outcome}`}>{entry.decision === "allow" ? "Approved" : "Refused"}</span>;
}

function callText({ tool, input }: NonNullable<Entry["call"]>): string {
  const { command } = asObject(input);
  return tool === "Bash" && typeof command === "string" ? command : `${tool} ${JSON.stringify(input, null, 2)}`;
}

function Particulars({ entry }: { entry: Entry }): JSX.Element {
  const { seq, time, by, session, workspace, call, verdict, detail = {}, hash } = entry;
  return (
    <div class="stack particulars">
      {call && (
        <pre class="block">
          <Source text={callText(call)} />
        </pre>
      )}
      <dl class="facts">
        <Fact name="When">{fullTime(time)}</Fact>
        <Fact name="By">
          <Text text={by} />
        </Fact>
        <Fact name="Because">{verdict && verdict.reasons.length > 0 && <Reasons reasons={verdict.reasons} />}</Fact>
        <Fact name="Risk">{verdict?.risk}</Fact>
        {Object.entries(detail).map(([name, value]) => (
          <Fact key={name} name={capitalised(name)}>
            {typeof value === "string" && <Text text={value} />}
          </Fact>
        ))}
        <Fact name="Project">{workspace && <Code text={workspace} />}</Fact>
        <Fact name="Session id">{session && <Code text={session} />}</Fact>
        <Fact name={`Entry ${seq}`}>
          <Code text={hash} />
        </Fact>
      </dl>
    </div>
  );
}

export function EntryRow({ row }: { row: HistoryRow }): JSX.Element {
  const { kind, time, by, agent, workspace, detail } = row.entry;
  const [open, setOpen] = useState(false);
  const who = [kind === "call" ? agent : by, workspace && lastName(workspace)].filter(Boolean).join(" in ");
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Label row={row} />
          <Code text={typeof detail?.rule === "string" ? detail.rule : row.summary} />
          <span class="who">
            <Text text={who} />
          </span>
          <time dateTime={time}>{isToday(time) ? clockTime(time) : shortDate(time)}</time>
        </summary>
        {open && <Particulars entry={row.entry} />}
      </details>
    </li>
  );
}
