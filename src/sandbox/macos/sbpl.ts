// Seatbelt's profile language. Of the rules for one operation the last that matches wins, and a rule for a single
// operation, such as file-write-unlink, wins over any for its family, such as file-write*.
import { SallyportError } from "../../model/errors.js";

/** One longer string makes Seatbelt refuse the whole profile. */
const MAX_STRING_BYTES = 1024;

export function quoted(text: string): string {
  const escaped = text.replace(/["\\]/g, "\\$&");
  if (Buffer.byteLength(escaped) > MAX_STRING_BYTES)
    throw new SallyportError("limit-reached", `This path is too long for the macOS sandbox: ${text.slice(0, 200)}...`);
  return `"${escaped}"`;
}

/** One filter of this name for each value. */
export const filters = (name: string, values: Iterable<string>): string[] =>
  [...new Set(values)].map((value) => `(${name} ${quoted(value)})`);

/** It holds where any of the filters matches. With none it would hold everywhere, so it is then left out. */
export const rule = (action: "allow" | "deny", operations: string, where: readonly string[]): string[] =>
  where.length === 0 ? [] : [`(${action} ${operations} ${where.join(" ")})`];
