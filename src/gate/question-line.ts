/** Settles once the signal aborts, or when `stop` is called. */
function untilAborted(signal: AbortSignal | undefined): { aborted: Promise<void>; stop(): void } {
  let stop = (): void => undefined;
  const aborted = new Promise<void>((resolve) => {
    stop = () => {
      signal?.removeEventListener("abort", stop);
      resolve();
    };
  });
  if (signal?.aborted) stop();
  else signal?.addEventListener("abort", stop);
  return { aborted, stop };
}

/** Lets one question through at a time, in the order in which they came. */
export class QuestionLine {
  private last: Promise<unknown> = Promise.resolve();

  /** Runs `work` in its turn, or at once when `signal` aborts, since a cancelled call asks nothing. */
  inTurn<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    const before = this.last;
    const { aborted, stop } = untilAborted(signal);
    const result = Promise.race([before, aborted]).finally(stop).then(work);
    this.last = Promise.allSettled([before, result]).then(() => undefined);
    return result;
  }
}
