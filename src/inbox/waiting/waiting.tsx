import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Card } from "../../daemon/protocol.js";
import { type Query, useDaemon } from "../daemon.js";
import { Folded, Loaded } from "../parts.js";
import { RequestCard } from "./card.js";

const MAX_CARDS = 50;

/** An agent that asks again goes to the back of the daemon's queue. Here its card stays put, and new ones go last. */
function useSettledOrder(cards: readonly Card[]): Card[] {
  const order = useRef<readonly string[]>([]);
  const byId = new Map(cards.map((card) => [card.id, card]));
  order.current = [...new Set([...order.current, ...byId.keys()])].filter((id) => byId.has(id));
  return order.current.flatMap((id) => byId.get(id) ?? []);
}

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

export function Waiting({ cards }: { cards: Query<readonly Card[]> }): JSX.Element {
  const ordered = useSettledOrder(cards.data ?? []);
  return (
    <Loaded query={cards}>
      {() =>
        ordered.length === 0 ? (
          <Nothing />
        ) : (
          <div class="stack wide">
            <Folded items={ordered} limit={MAX_CARDS} noun="requests">
              {(shown) => shown.map((card) => <RequestCard key={card.id} card={card} />)}
            </Folded>
          </div>
        )
      }
    </Loaded>
  );
}
