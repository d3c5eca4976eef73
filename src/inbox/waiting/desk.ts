import { useRef, useState } from "preact/hooks";
import type { Card } from "../../daemon/protocol.js";

/** A card, or the place where one was. */
export interface Slot {
  readonly card: Card;
  readonly isGone: boolean;
  /** What the person has typed for the agent. */
  readonly note: string;
}

export interface Desk {
  readonly slots: readonly Slot[];
  setNote(id: string, note: string): void;
  /** The person needs no word of why this card has gone, or will. */
  dismiss(id: string): void;
}

/** Of the gone cards that hold no note. */
const MAX_GONE = 10;

const isSameCall = (one: Card, other: Card): boolean =>
  one.session === other.session &&
  one.calls.some(({ fingerprint }) => other.calls.some((call) => call.fingerprint === fingerprint));

/** Cards stay where they are, and new ones go last. One that asks again about a gone card's call takes over its note. */
function arranged(slots: readonly Slot[], cards: readonly Card[], dismissed: ReadonlySet<string>): Slot[] {
  const waiting = new Map(cards.map((card) => [card.id, card]));
  const kept = slots
    .map(({ card, note }) => ({ card: waiting.get(card.id) ?? card, isGone: !waiting.has(card.id), note }))
    .filter(({ card, isGone }) => !isGone || !dismissed.has(card.id));
  for (const { card } of kept) waiting.delete(card.id);
  const gone = kept.filter(({ isGone }) => isGone);
  const added = [...waiting.values()].map((card) => {
    const note = gone.findLast((slot) => slot.note && isSameCall(slot.card, card))?.note ?? "";
    return { card, isGone: false, note };
  });
  const stale = gone.filter(({ note }) => !note).slice(0, -MAX_GONE);
  return [...kept.filter((slot) => !stale.includes(slot)), ...added];
}

/** What the Waiting view shows. It is kept above the views, so that a look at another loses no note. */
export function useDesk(cards: readonly Card[]): Desk {
  const slots = useRef<readonly Slot[]>([]);
  const [dismissed, setDismissed] = useState<ReadonlySet<string>>(new Set());
  slots.current = arranged(slots.current, cards, dismissed);
  return {
    slots: slots.current,
    setNote(id, note) {
      slots.current = slots.current.map((slot) => (slot.card.id === id ? { ...slot, note } : slot));
    },
    dismiss: (id) => setDismissed((before) => new Set(before).add(id)),
  };
}
