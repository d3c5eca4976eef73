import type { Database } from "./database.js";

/** How often to look without being woken, for what no announcement tells of, such as a lapsed request. */
const LOOK_AGAIN_MS = 2000;

/** A longer delay overflows, and the timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Looks now and after each change to the store, until `look` finds something. Gives undefined once `signal` aborts. */
export async function watchFor<Found>(
  database: Database,
  signal: AbortSignal,
  look: () => Promise<Found | undefined>,
): Promise<Found | undefined> {
  let release = (): void => undefined;
  const wake = (): void => release();
  const unsubscribe = database.subscribe(wake);
  const timer = setInterval(wake, LOOK_AGAIN_MS);
  signal.addEventListener("abort", wake);
  try {
    while (!signal.aborted) {
      // Made before the look, so that a change during it is not missed.
      const woken = new Promise<void>((resolve) => {
        release = resolve;
      });
      const found = await look();
      if (found !== undefined) return found;
      await woken;
    }
    return undefined;
  } finally {
    signal.removeEventListener("abort", wake);
    clearInterval(timer);
    unsubscribe();
  }
}

/** Runs `work` with a signal that aborts after `timeoutMs`, or when `outer` does. */
export async function withDeadline<Result>(
  timeoutMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, which then never fires.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, MAX_TIMER_MS));
  try {
    return await work(outer ? AbortSignal.any([outer, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}
