/** The value under `key`, which is found the first time that it is asked for. */
export function remembered<Key, Value>(memory: Map<Key, Value>, key: Key, find: (key: Key) => Value): Value {
  const known = memory.get(key);
  if (known !== undefined || memory.has(key)) return known as Value;
  const found = find(key);
  memory.set(key, found);
  return found;
}

/** A function that works out its result once for each object, and keeps it only as long as that object lives. */
export function perObject<Key extends object, Value>(find: (key: Key) => Value): (key: Key) => Value {
  const memory = new WeakMap<Key, Value>();
  return (key) => {
    const known = memory.get(key);
    if (known !== undefined || memory.has(key)) return known as Value;
    const found = find(key);
    memory.set(key, found);
    return found;
  };
}
