// Finding known texts in a stream.

/** A pattern that matches exactly this text. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches each of the texts as it is written, the longest first. With none, it matches nothing. */
export function anyOf(texts: Iterable<string>): RegExp {
  const longestFirst = [...texts].sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map(escapeRegExp).join("|") || "(?!)", "g");
}

/** The first place from which the rest of `text` is the start of one of `texts`, or else its length. */
export function openEnd(text: string, texts: Iterable<string>): number {
  let start = text.length;
  for (const whole of texts) {
    const first = whole.charAt(0);
    let at = text.indexOf(first, Math.max(0, text.length - whole.length + 1));
    while (at >= 0 && at < start && !whole.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0 && at < start) start = at;
  }
  return start;
}
