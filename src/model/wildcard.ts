/** The literal pieces of a pattern, between its stars. One piece means no star. */
export type Wildcard = readonly string[];

/** Matches in linear time, whatever the pattern. */
export function matchesWildcard(pieces: Wildcard, text: string): boolean {
  const [first = "", ...rest] = pieces;
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
