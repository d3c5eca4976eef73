export type Release = () => void | Promise<void>;

/** Changes to the user's disk that several runs may need at once. Each is undone when the last run lets go. */
export class Holds {
  private readonly held = new Map<string, { count: number; release: Release }>();

  has(key: string): boolean {
    return this.held.has(key);
  }

  /** Of the `release` functions given for one key, the first is the one that is called. */
  take(key: string, release: Release): () => Promise<void> {
    const hold = this.held.get(key) ?? { count: 0, release };
    this.held.set(key, hold);
    hold.count += 1;
    return async () => {
      hold.count -= 1;
      if (hold.count > 0) return;
      this.held.delete(key);
      await hold.release();
    };
  }
}
