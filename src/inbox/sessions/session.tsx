import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { SessionName, Timeline } from "../../daemon/protocol.js";
import { HURRY, useQuery } from "../daemon.js";
import { Loaded, Reading, Section } from "../parts.js";
import { Place } from "../places.js";
import { hrefOf } from "../route.js";
import { Code, Text } from "../text.js";
import { ChangedFiles } from "./changes.js";
import { Servers } from "./servers.js";
import { Steps, type Undoable } from "./steps.js";
import { UndoDialog, type Undoing } from "./undo.js";

const EVERY_MS = 4000;
const FIRST_ENTRIES = 60;
const MAX_ENTRIES = 5000;

interface Props {
  readonly name: SessionName;
  readonly timeline: Timeline;
  onEarlier?(): void;
}

function Calls({ name, timeline: { steps, partial, hasEarlier }, onEarlier, ...undo }: Props & Undoable): JSX.Element {
  return (
    <Section title="Timeline" aside={<a href={hrefOf("History", { ...name })}>In History</a>}>
      {steps.length === 0 && !partial && <p class="muted">The ledger holds nothing of this session.</p>}
      <Steps steps={steps} workspace={name.workspace} {...undo} />
      {partial && <Reading />}
      {hasEarlier && onEarlier && (
        <button type="button" class="quiet unfold" onClick={onEarlier}>
          Show earlier calls
        </button>
      )}
    </Section>
  );
}

/** A session of this machine, whose files and servers are at hand. */
function LocalSession(props: Props): JSX.Element {
  const { name, timeline } = props;
  const [undoing, offer] = useState<Undoing>();
  // Reading the files is costly, so it is done again only when the session has gone on.
  const progress = JSON.stringify(timeline.steps.map(({ entry, exitCode }) => [entry.seq, exitCode]));
  const changes = useQuery("session.changes", name, { again: progress });
  return (
    <>
      {timeline.servers.length > 0 && <Servers servers={timeline.servers} />}
      <Calls {...props} commands={changes.data?.commands} offer={offer} />
      <ChangedFiles query={changes} offer={offer} />
      {undoing && <UndoDialog name={name} {...undoing} onClose={() => offer(undefined)} />}
    </>
  );
}

export function Session({ workspace, session }: SessionName): JSX.Element {
  const name = { workspace, session };
  const [limit, setLimit] = useState(FIRST_ENTRIES);
  const query = useQuery("session.timeline", { ...name, limit, ...HURRY }, { everyMs: EVERY_MS });
  const agent = query.data?.steps.find(({ entry }) => entry.agent)?.entry.agent ?? "A session";
  const onEarlier = limit < MAX_ENTRIES ? () => setLimit(Math.min(3 * limit, MAX_ENTRIES)) : undefined;
  return (
    <>
      <header class="title">
        <h2>
          <Text text={agent} /> <span class="muted">in</span> <Place path={workspace} />
        </h2>
        <p class="muted small">
          Session <Code text={session} /> in <Code text={workspace} />
        </p>
      </header>
      <Loaded query={query}>
        {(timeline) =>
          timeline.machine === undefined ? (
            <LocalSession name={name} timeline={timeline} onEarlier={onEarlier} />
          ) : (
            <>
              <p class="panel">
                This is what the machine <Code text={timeline.machine} /> has delivered. Its files and servers are
                there, and undo is done on that machine, with <Code text="sallyport undo" />.
              </p>
              <Calls name={name} timeline={timeline} onEarlier={onEarlier} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
