import type { JSX } from "preact";
import type { SessionRow } from "../../daemon/protocol.js";
import { counted } from "../../model/text.js";
import { HURRY, useQuery } from "../daemon.js";
import { Folded, Loaded, Reading, Section, When } from "../parts.js";
import { Picker, Place, PlacePicker } from "../places.js";
import { hrefOf, type Route } from "../route.js";
import { Code, Text } from "../text.js";
import { Session } from "./session.js";

const MAX_ROWS = 25;
const EVERY_MS = 5000;

const Row = ({ agent, workspace, session, last, calls }: SessionRow): JSX.Element => (
  <li>
    <div class="grow">
      <a href={hrefOf("Sessions", { workspace, session })}>
        <Text text={`${agent} in `} />
        <Place path={workspace} />
      </a>
      <p class="muted small">
        {counted(calls, "call")} · <When time={last} /> · <Code text={session} />
      </p>
    </div>
  </li>
);

function SessionList({ params: { agent, workspace }, amend }: Route): JSX.Element {
  const query = useQuery("history.overview", { agent, workspace, ...HURRY }, { everyMs: EVERY_MS });
  return (
    <Section title="Agent sessions">
      <Loaded query={query}>
        {({ agents, sessions, partial }) => (
          <>
            <div class="filters">
              <Picker label="Agent" none="All" value={agent} choices={agents} onPick={(agent) => amend({ agent })} />
              <PlacePicker none="All" value={workspace} onPick={(workspace) => amend({ workspace })} />
            </div>
            {sessions.length === 0 && !partial && <p class="muted">No agent has made a call here yet.</p>}
            <Folded items={sessions} limit={MAX_ROWS} noun="sessions">
              {(shown) => (
                <ul class="list">
                  {shown.map((row) => (
                    <Row key={`${row.agent} ${row.workspace} ${row.session}`} {...row} />
                  ))}
                </ul>
              )}
            </Folded>
            {partial && <Reading />}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function Sessions(route: Route): JSX.Element {
  const { workspace, session } = route.params;
  if (!workspace || !session) return <SessionList {...route} />;
  return <Session key={`${workspace} ${session}`} workspace={workspace} session={session} />;
}
