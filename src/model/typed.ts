// Secrets that were typed into a command, which its program's spec has pointed out.
import type { Effect } from "./effect.js";
import { MARK } from "./redact.js";
import { isMereSetting } from "./secret-shapes.js";
import { escapeRegExp } from "./text-search.js";

const MAX_LENGTH = 300;

export const typedIn = (effects: readonly Effect[]): string[] => [
  ...new Set(effects.flatMap(({ command }) => command?.typed ?? [])),
];

/** The value as a shell line may spell it, with quotes and backslashes anywhere in it. A long one is found in pieces. */
const spellingsOf = (value: string): string[] =>
  (value.match(new RegExp(`.{1,${MAX_LENGTH}}`, "g")) ?? []).map((piece) => {
    const chars = [...piece.trim().replace(/["'\\]/g, "")].map(escapeRegExp);
    // A short one may be part of a longer word, and replacing it there would hide what the command does.
    return piece.length < 8
      ? `(?<=^|[^\\w./-]|(?:^|\\s)-\\w)${chars.join(`["'\\\\]*`)}(?![\\w./-])`
      : chars.join(`["'\\\\]*`);
  });

/** Replaces the values in every string of JSON data. */
export function withoutTyped<Data>(data: Data, typed: readonly string[]): Data {
  const values = typed
    .flatMap((value) => value.split("\n"))
    .filter((value) => /[^\s"'\\]/.test(value) && !isMereSetting("", value));
  if (values.length === 0) return data;
  const pattern = new RegExp(
    values
      .sort((a, b) => b.length - a.length)
      .flatMap(spellingsOf)
      .filter(Boolean)
      .join("|"),
    "g",
  );
  const isText = (key: string, value: unknown): value is string =>
    typeof value === "string" && !/^(?:kind|how|tool|tree|source|decision|risk|required)$/.test(key);
  return JSON.parse(JSON.stringify(data, (key, value) => (isText(key, value) ? value.replace(pattern, MARK) : value)));
}
