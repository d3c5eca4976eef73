import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** Longer than a double click, and than it takes to notice a change and hold back. */
const SETTLE_MS = 800;
/** Presses that come faster than this never get through, however long they go on. */
const QUIET_MS = 400;

interface Place {
  readonly top: number;
  readonly left: number;
  readonly pageHeight: number;
}

/** On the page, not in the window: a person who scrolls has moved nothing by surprise. */
function placeOf(element: Element): Place {
  const { top, left } = element.getBoundingClientRect();
  return { top: top + scrollY, left: left + scrollX, pageHeight: document.body.offsetHeight };
}

/** A page that gets shorter may scroll by itself, and so slide what is above under the pointer. */
const hasMoved = (before: Place, now: Place): boolean =>
  Math.abs(now.top - before.top) > 2 || Math.abs(now.left - before.left) > 2 || now.pageHeight < before.pageHeight;

/** Tells a press that was meant for some buttons from one that was on its way before they got there. */
class Steadiness {
  private steadyAt = Infinity;
  private pressedAt = Infinity;
  private place?: Place;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly buttons: RefObject<Element | null>,
    private readonly show: (steady: boolean) => void,
  ) {}

  unsettle(): void {
    this.holdUntil(performance.now() + SETTLE_MS);
  }

  measure(): void {
    const before = this.place;
    this.place = this.buttons.current ? placeOf(this.buttons.current) : undefined;
    if (!before || !this.place || hasMoved(before, this.place)) this.unsettle();
  }

  /** A pointer or a key goes down. Its own time counts, since a busy page hears of it late. */
  press(event: PointerEvent | KeyboardEvent): void {
    if ("key" in event && event.key !== "Enter" && event.key !== " ") return;
    this.pressedAt = "repeat" in event && event.repeat ? -Infinity : event.timeStamp;
    if (this.pressedAt < this.steadyAt) this.holdUntil(Math.max(this.steadyAt, performance.now() + QUIET_MS));
  }

  /** Whether the buttons were steady from the press to the click. A screen reader clicks with no press. */
  accepts(click: MouseEvent): boolean {
    this.measure();
    const began = Math.min(this.pressedAt, click.timeStamp);
    this.pressedAt = Infinity;
    return began >= this.steadyAt;
  }

  private holdUntil(time: number): void {
    this.steadyAt = time;
    this.show(false);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.show(true), Math.ceil(time - performance.now()));
  }
}

/** `question` names what the buttons answer. When it changes they start over, as when they appear or move. */
export function useSteadiness(buttons: RefObject<Element | null>, question: string): [boolean, Steadiness] {
  const [steady, setSteady] = useState(false);
  const [steadiness] = useState(() => new Steadiness(buttons, setSteady));
  useLayoutEffect(() => steadiness.measure());
  useLayoutEffect(() => steadiness.unsettle(), [steadiness, question]);
  useEffect(() => {
    const stop = new AbortController();
    const layout = new ResizeObserver(() => steadiness.measure());
    for (const each of [document.body, buttons.current?.closest("article")?.parentElement]) {
      if (each) layout.observe(each);
    }
    for (const event of ["focus", "pageshow", "visibilitychange"]) {
      addEventListener(event, () => steadiness.unsettle(), stop);
    }
    return () => {
      stop.abort();
      layout.disconnect();
    };
  }, [steadiness, buttons]);
  return [steady, steadiness];
}
