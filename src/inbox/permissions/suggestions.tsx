import type { JSX } from "preact";
import { savedText } from "../../model/saved.js";
import { useAct, useQuery } from "../daemon.js";
import { Loaded, Section } from "../parts.js";
import { Removable } from "../removable.js";
import { Code } from "../text.js";

/** Finding them reads much of the ledger, so it is done again only when `again` changes. */
export function Suggestions({ repository, again }: { repository: string; again: string }): JSX.Element {
  const act = useAct();
  const query = useQuery("permission.suggest", { repository }, { live: false, again });
  return (
    <Section title="Suggested rules">
      <Loaded query={query}>
        {(suggestions) =>
          suggestions.length === 0 ? (
            <p class="muted">No safe, narrow rule would have saved questions here in the last 30 days.</p>
          ) : (
            <ul class="list">
              {suggestions.map(({ rule, examples: [example = ""], ...counts }) => (
                <Removable
                  key={rule}
                  verb="Allow"
                  onRemove={() => act("permission.grant", { rule, repository }, "Granted.")}
                >
                  <Code text={rule} />
                  <p class="muted small">
                    {`Would have saved ${savedText(counts)}, as in `}
                    <Code text={example} />
                  </p>
                </Removable>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
