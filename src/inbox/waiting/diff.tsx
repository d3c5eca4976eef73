import type { JSX } from "preact";
import type { DiffLine } from "../../daemon/protocol.js";
import { Folded } from "../parts.js";
import { Code, Source, Text } from "../text.js";

const MAX_LINES = 60;

function Line({ kind, text }: DiffLine): JSX.Element {
  switch (kind) {
    case "added":
      return (
        <ins class="line">
          <Source text={text} />
        </ins>
      );
    case "removed":
      return (
        <del class="line">
          <Source text={text} />
        </del>
      );
    case "same":
      return (
        <span class="line">
          <Source text={text} />
        </span>
      );
    case "note":
      return (
        <span class="line note">
          <Text text={text} />
        </span>
      );
  }
}

export function Diff({ title, lines }: { title: string; lines: readonly DiffLine[] }): JSX.Element {
  const count = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return (
    <div class="block diff">
      <p class="caption">
        <Code text={title} />
        <span class="tally">
          <span class="allowed">{`+${count("added")}`}</span> <span class="denied">{`−${count("removed")}`}</span>
        </span>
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
