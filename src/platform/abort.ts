/** The result of `work`, or else of `otherwise` where `signal` aborts and the work has not ended by the next turn. */
export function unlessAborted<Result>(
  work: Result | PromiseLike<Result>,
  signal: AbortSignal | undefined,
  otherwise: () => Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => void setImmediate(() => resolve(otherwise()));
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", giveUp));
  });
}
