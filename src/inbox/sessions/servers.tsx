import type { JSX } from "preact";
import type { ServerRow } from "../../daemon/protocol.js";
import { abridge } from "../../model/text.js";
import { useAct } from "../daemon.js";
import { Section, When } from "../parts.js";
import { Removable } from "../removable.js";
import { Code } from "../text.js";

const MAX_COMMAND = 300;

export function Servers({ servers }: { servers: readonly ServerRow[] }): JSX.Element {
  const act = useAct();
  return (
    <Section title="Still running">
      <ul class="list">
        {servers.map(({ id, command, ports, startedAt }) => (
          <Removable key={id} verb="Stop" onRemove={() => act("server.stop", { id }, "Stopped.")}>
            <Code text={abridge(command, MAX_COMMAND)} />
            <p class="muted small">
              {ports.length > 0 ? `Port ${ports.join(", ")}` : "No port"} · started{" "}
              <When time={Date.parse(startedAt)} />
            </p>
          </Removable>
        ))}
      </ul>
    </Section>
  );
}
