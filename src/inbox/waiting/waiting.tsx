import type { JSX } from "preact";
import type { Card } from "../../daemon/protocol.js";
import { type Query, useDaemon } from "../daemon.js";
import { Folded, Loaded } from "../parts.js";
import { RequestCard } from "./card.js";
import type { Desk, Slot } from "./desk.js";
import { Gone } from "./gone.js";

const MAX_CARDS = 50;

function Nothing(): JSX.Element {
  const { lost } = useDaemon();
  return (
    <div class="nothing">
      <svg viewBox="0 0 48 48" aria-hidden="true">
        <circle cx="24" cy="24" r="22" />
        <path d="m15 25 6 6 12-13" />
      </svg>
      <h2>{lost ? "Nothing was waiting" : "Nothing is waiting"}</h2>
      <p class="muted">When an agent needs your answer, its request appears here.</p>
    </div>
  );
}

export function Waiting({ cards, desk }: { cards: Query<readonly Card[]>; desk: Desk }): JSX.Element {
  function shown(slot: Slot): JSX.Element {
    const { id } = slot.card;
    const dismiss = (): void => desk.dismiss(id);
    if (slot.isGone) return <Gone key={id} slot={slot} onDismiss={dismiss} />;
    return <RequestCard key={id} {...slot} onNote={(note) => desk.setNote(id, note)} onAnswered={dismiss} />;
  }
  return (
    <Loaded query={cards}>
      {({ length }) => (
        <div class="stack wide">
          <Folded items={desk.slots} limit={MAX_CARDS} noun="requests">
            {(slots) => slots.map(shown)}
          </Folded>
          {length === 0 && <Nothing />}
        </div>
      )}
    </Loaded>
  );
}
