interface Memory<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under `key`, which is found the first time that it is asked for. */
export function remembered<Key, Value>(memory: Memory<Key, Value>, key: Key, find: (key: Key) => Value): Value {
  const known = memory.get(key);
  if (known !== undefined || memory.has(key)) return known as Value;
  const found = find(key);
  memory.set(key, found);
  return found;
}

/** A function that works out its result once for each object, and keeps it only as long as that object lives. */
export function perObject<Key extends object, Value>(find: (key: Key) => Value): (key: Key) => Value {
  const memory = new WeakMap<Key, Value>();
  return (key) => remembered(memory, key, find);
}

/** For keys that come from outside: it starts afresh once it holds `limit` of them. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly limit: number) {
    super();
  }

  override set(key: Key, value: Value): this {
    if (this.size >= this.limit) this.clear();
    return super.set(key, value);
  }
}

/** Keeps the `limit` keys that were set last. */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly limit: number) {
    super();
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    for (const oldest of this.keys()) {
      if (this.size < this.limit) break;
      this.delete(oldest);
    }
    return super.set(key, value);
  }
}
