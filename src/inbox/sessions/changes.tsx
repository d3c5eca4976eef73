import type { JSX } from "preact";
import type { Changes } from "../../daemon/protocol.js";
import { counted } from "../../model/text.js";
import type { Query } from "../daemon.js";
import { Diff } from "../diff.js";
import { Folded, Loaded, Section } from "../parts.js";
import type { Offer } from "./undo.js";

const MAX_FILES = 10;

function Files({ files, total, isPruned, offer }: Changes & { offer: Offer }): JSX.Element {
  return (
    <>
      {total === 0 && <p class="muted">No change to a file is saved for this session.</p>}
      {isPruned && <p class="muted">Its earlier commands are left out, since their undo points are no longer kept.</p>}
      <Folded items={files} total={total} limit={MAX_FILES} noun="files">
        {(shown) =>
          shown.map(({ path, name, diff, isUndone }) => (
            <Diff key={path} title={name} lines={diff}>
              {isUndone ? (
                <span class="tag">Undone</span>
              ) : (
                <button
                  type="button"
                  class="quiet"
                  aria-label={`Undo ${name}`}
                  onClick={() => offer({ title: name, path })}
                >
                  Undo…
                </button>
              )}
            </Diff>
          ))
        }
      </Folded>
    </>
  );
}

export function ChangedFiles({ query, offer }: { query: Query<Changes>; offer: Offer }): JSX.Element {
  const count = query.data?.commands.length ?? 0;
  const whole = count > 0 && (
    <button type="button" onClick={() => offer({ title: `This session's ${counted(count, "command")}` })}>
      Undo the session…
    </button>
  );
  return (
    <Section title="Changed files" aside={whole}>
      <Loaded query={query}>{(changes) => <Files {...changes} offer={offer} />}</Loaded>
    </Section>
  );
}
