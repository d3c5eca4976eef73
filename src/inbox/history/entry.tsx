import type { ComponentChildren, JSX } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import type { HistoryRow } from "../../daemon/protocol.js";
import { asObject } from "../../model/json.js";
import { Reasons } from "../effects.js";
import { capitalised, clockTime, fullTime, shortDate } from "../format.js";
import { Fact, Problem } from "../parts.js";
import { Place } from "../places.js";
import { hrefOf } from "../route.js";
import { Code, Source, Text } from "../text.js";

type Entry = HistoryRow["entry"];

interface Props {
  readonly row: HistoryRow;
  /** Stands in place of who acted and where. */
  readonly aside?: ComponentChildren;
  /** Goes below the row. */
  readonly children?: ComponentChildren;
  readonly startsOpen?: boolean;
  onToggle?(isOpen: boolean): void;
}

const isToday = (time: string): boolean => new Date(time).toDateString() === new Date().toDateString();

function callText({ tool, input }: NonNullable<Entry["call"]>): string {
  const { command } = asObject(input);
  return tool === "Bash" && typeof command === "string" ? command : `${tool} ${JSON.stringify(input, null, 2)}`;
}

/** A line that is too long loses its middle, so that the end of a path stays. */
function Abridged({ text }: { text: string }): JSX.Element {
  const end = /\/[^\s/]{1,40}$/.exec(text)?.[0] ?? "";
  return (
    <span class="abridged">
      <Code text={text.slice(0, text.length - end.length)} />
      {end && <Code text={end} />}
    </span>
  );
}

function Particulars({ row: { time, entry } }: { row: HistoryRow }): JSX.Element {
  const { seq, by, session, workspace, call, verdict, detail = {}, hash } = entry;
  return (
    <div class="stack particulars">
      {call && (
        <pre class="block">
          <Source text={callText(call)} />
        </pre>
      )}
      <dl class="facts">
        <Fact name="When">{fullTime(time)}</Fact>
        <Fact name="Delivered">{time !== entry.time && fullTime(entry.time)}</Fact>
        <Fact name="By">{by && <Text text={by} />}</Fact>
        <Fact name="Because">{verdict && verdict.reasons.length > 0 && <Reasons reasons={verdict.reasons} />}</Fact>
        <Fact name="Risk">{verdict?.risk}</Fact>
        {Object.entries(detail).map(([name, value]) => (
          <Fact key={name} name={capitalised(name)}>
            {typeof value === "string" && <Text text={value} />}
          </Fact>
        ))}
        <Fact name="Project">{workspace && <Code text={workspace} />}</Fact>
        <Fact name="Session">
          {session && (
            <a href={workspace && hrefOf("Sessions", { workspace, session })}>
              <Code text={session} />
            </a>
          )}
        </Fact>
        <Fact name={`Entry ${seq}`}>
          <Code text={hash} />
        </Fact>
      </dl>
    </div>
  );
}

export function EntryRow({ row, aside, children, startsOpen = false, onToggle }: Props): JSX.Element {
  const { label, summary, remark, actor, time, outcome = "", entry } = row;
  const [open, setOpen] = useState(startsOpen);
  const [damage] = useErrorBoundary();
  function toggle({ currentTarget }: { currentTarget: HTMLDetailsElement }): void {
    setOpen(currentTarget.open);
    onToggle?.(currentTarget.open);
  }
  return (
    <li>
      <details open={open} onToggle={toggle}>
        <summary>
          <span class={`tag ${outcome}${entry.kind === "call" ? "" : " outlined"}`}>{label}</span>
          <Abridged text={summary} />
          <span class="who">
            {aside ?? (
              <>
                <Text text={entry.workspace ? `${actor} in ` : actor} />
                {entry.workspace && <Place path={entry.workspace} />}
              </>
            )}
          </span>
          <time dateTime={time}>{isToday(time) ? clockTime(time) : shortDate(time)}</time>
          {remark && (
            <span class="remark">
              <Text text={remark} />
            </span>
          )}
        </summary>
        {open && (damage ? <Problem text={`Entry ${entry.seq} cannot be read.`} /> : <Particulars row={row} />)}
      </details>
      {children}
    </li>
  );
}
