/** Runs pieces of work one at a time, in the order in which they came. One that fails does not stop the next. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const result = this.last.then(work);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Settles once all the work that was given so far has ended. */
  async idle(): Promise<void> {
    await this.last;
  }
}
