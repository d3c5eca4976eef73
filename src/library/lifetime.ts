/** The calls that are under way in a gate and its children, so that closing it can cancel them. */
export class Lifetime {
  private readonly calls = new Set<AbortController>();
  private readonly held = new Set<Promise<unknown>>();
  private ending: Promise<void> | undefined;

  constructor(
    private readonly parent?: Lifetime,
    private readonly release?: () => Promise<void>,
  ) {}

  private get lineage(): Lifetime[] {
    return [this, ...(this.parent?.lineage ?? [])];
  }

  /** Runs a call with a signal that follows the caller's own, and also aborts at the end. */
  async during<Result>(
    given: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const { lineage } = this;
    const call = new AbortController();
    const follow = (): void => call.abort(given?.reason);
    if (given?.aborted || lineage.some(({ ending }) => ending)) follow();
    given?.addEventListener("abort", follow);
    for (const { calls } of lineage) calls.add(call);
    try {
      return await work(call.signal);
    } finally {
      given?.removeEventListener("abort", follow);
      for (const { calls } of lineage) calls.delete(call);
    }
  }

  /** The end waits for this work, so that a cancelled question still reaches the ledger. */
  holding<Result>(work: Promise<Result>): Promise<Result> {
    const { lineage } = this;
    for (const { held } of lineage) held.add(work);
    return work.finally(() => {
      for (const { held } of lineage) held.delete(work);
    });
  }

  end(): Promise<void> {
    this.ending ??= this.windUp();
    return this.ending;
  }

  private async windUp(): Promise<void> {
    for (const call of this.calls) call.abort(new Error("the gate was closed"));
    while (this.held.size > 0) {
      await Promise.allSettled(this.held);
      // A proposal records its unused approvals next.
      await new Promise(setImmediate);
    }
    await this.release?.();
  }
}
