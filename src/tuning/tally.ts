const MAX_KEYS = 5000;

export interface Counted {
  readonly text: string;
  readonly count: number;
  readonly note?: string;
}

/** Counts texts in bounded memory. When it is full the rarer half is dropped, so counts of rare texts may be low. */
export class Tally {
  total = 0;
  private counts = new Map<string, Counted>();

  add(text: string, note?: string): void {
    this.total += 1;
    const known = this.counts.get(text);
    if (!known && this.counts.size >= MAX_KEYS)
      this.counts = new Map(this.top(MAX_KEYS / 2).map((each) => [each.text, each]));
    this.counts.set(text, { text, count: (known?.count ?? 0) + 1, note: known?.note ?? note });
  }

  top(count: number): Counted[] {
    return [...this.counts.values()].sort((a, b) => b.count - a.count).slice(0, count);
  }
}
