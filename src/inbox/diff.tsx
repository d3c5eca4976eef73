import type { ComponentChildren, JSX } from "preact";
import type { DiffLine } from "../daemon/protocol.js";
import { Folded } from "./parts.js";
import { Code, Source, Text } from "./text.js";

const MAX_LINES = 60;

const TAGS = { added: "ins", removed: "del", same: "span" } as const;

/** The number is drawn by the style sheet, so that it is not copied with the text. */
function Line({ kind, text, line }: DiffLine): JSX.Element {
  if (kind === "note")
    return (
      <span class="line note">
        <Text text={text} />
      </span>
    );
  const Tag = TAGS[kind];
  return (
    <Tag class="line" data-line={line}>
      <Source text={text} />
    </Tag>
  );
}

interface Props {
  readonly title: string;
  readonly lines: readonly DiffLine[];
  /** Goes at the end of the caption. */
  readonly children?: ComponentChildren;
}

export function Diff({ title, lines, children }: Props): JSX.Element {
  const count = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return (
    <div class="block diff">
      <p class="caption">
        <Code text={title} />
        <span class="tally">
          <span class="allowed">{`+${count("added")}`}</span> <span class="denied">{`−${count("removed")}`}</span>
        </span>
        {children}
      </p>
      <Folded items={lines} limit={MAX_LINES} noun="lines">
        {(shown) => (
          <pre>
            {shown.map((line, index) => (
              <Line key={index} {...line} />
            ))}
          </pre>
        )}
      </Folded>
    </div>
  );
}
