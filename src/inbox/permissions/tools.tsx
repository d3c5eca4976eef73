import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ToolRow } from "../../daemon/protocol.js";
import { useQuery } from "../daemon.js";
import { Folded, Loaded, Section, VERBATIM } from "../parts.js";
import { Code, Text } from "../text.js";

const MAX_ROWS = 8;

/** The exact name, then names that start with the filter or hold it. Most programs are known by name alone, and go last. */
function rankOf({ name, about }: ToolRow, filter: string): number {
  const own = name.toLowerCase();
  const marks = [own === filter, own.startsWith(filter), own.includes(filter), about !== ""];
  return marks.reduce((rank, mark) => 2 * rank + Number(mark), 0);
}

function ToolList({ tools }: { tools: readonly ToolRow[] }): JSX.Element {
  return (
    <ul class="list">
      {tools.map(({ name, kind, about, required }) => (
        <li key={`${kind} ${name}`}>
          <div class="grow">
            <Code text={name} /> {kind === "mcp" && <span class="tag">MCP</span>}
            <p class="muted small">
              <Text text={about} />
            </p>
          </div>
          <span class="tag">{required === "person" ? "needs a person" : required}</span>
        </li>
      ))}
    </ul>
  );
}

export function Tools(): JSX.Element {
  const query = useQuery("tools.list", {}, { live: false });
  const [typed, setTyped] = useState("");
  const wanted = typed.trim().toLowerCase();
  const matches = ({ name, about }: ToolRow): boolean => `${name} ${about}`.toLowerCase().includes(wanted);
  const filter = (
    <input
      type="search"
      aria-label="Filter the tools"
      placeholder="Filter"
      {...VERBATIM}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
  return (
    <Section title="Discovered tools" aside={filter}>
      <Loaded query={query}>
        {(tools) =>
          tools.some(matches) ? (
            <Folded
              items={tools.filter(matches).sort((a, b) => rankOf(b, wanted) - rankOf(a, wanted))}
              limit={MAX_ROWS}
              noun="tools"
            >
              {(shown) => <ToolList tools={shown} />}
            </Folded>
          ) : (
            <p class="muted">{tools.length === 0 ? "None have been found." : "No tools match."}</p>
          )
        }
      </Loaded>
    </Section>
  );
}
