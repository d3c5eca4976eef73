import { unlessAborted } from "../../platform/abort.js";

/** Lets one question through at a time, in the order in which they came. */
export class QuestionLine {
  private last: Promise<void> = Promise.resolve();

  /** Runs `work` in its turn, or as soon as `signal` aborts, since a cancelled call asks nothing. */
  inTurn<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    const before = this.last;
    const result = unlessAborted(before, signal, () => undefined).then(work);
    this.last = Promise.allSettled([before, result]).then(() => undefined);
    return result;
  }
}
