import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { endingText } from "../../model/ending.js";
import { useQuery } from "../daemon.js";
import { Code, Text } from "../text.js";
import type { Slot } from "./desk.js";

/** Stands where a card was, and says why it went. One that a person answered leaves nothing, unless a note was typed. */
export function Gone({ slot: { card, note }, onDismiss }: { slot: Slot; onDismiss(): void }): JSX.Element | null {
  const { data: ending, loading } = useQuery("inbox.ending", { id: card.id }, { live: false });
  const isAnswered = !note && (ending?.why === "approved" || ending?.why === "rejected");
  useEffect(() => {
    if (isAnswered) onDismiss();
  }, [isAnswered, onDismiss]);
  if (isAnswered || (loading && !note)) return null;
  return (
    <div class="panel gone" role="status">
      <div class="stack grow">
        <strong>
          <Text text={ending ? `No longer waiting: ${endingText(ending)}.` : "No longer waiting."} />
        </strong>
        <p class="muted">
          <Text text={card.agent} /> asked about <Code text={card.calls[0]?.summary ?? ""} />
        </p>
        {note && (
          <label class="field">
            Your note was not sent
            <input readOnly value={note} />
          </label>
        )}
      </div>
      <button type="button" class="quiet" onClick={onDismiss}>
        Dismiss
      </button>
    </div>
  );
}
