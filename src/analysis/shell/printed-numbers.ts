import type { Word } from "../../model/word.js";
import type { Reading } from "../../programs/intent.js";
import { isNumber, unknown, type Value } from "./syntax/value.js";

// Bash runs what it finds in an arithmetic operand, so output is safe there only if it is known to be a number.

export const NUMBERS: Value = [{ kind: "token", text: "(output)", isPrinted: true }];

/** Lines that each start with a number and a colon, as `grep -n` prints them for one file. */
export const NUMBERED_LINES: Value = unknown("(numbered lines)");

/** Of the commands that print a bare token, those whose token is a number. */
const COUNTERS =
  /^(?:wc|e?grep|rg|seq|nproc|pgrep|pidof|stat|date(?: -u)? \+(?:%\d?[sNYmdHMSj])+$|git rev-list .*--count)(?: |$)/;
const NUMERIC_FILTER = /^(?:[\w.[\] ]*\| *)?length$/;
const NUMERIC_FIELD = /^[\w.[\]]*\.(?:number|databaseId)$/;

export const tokenIsNumber = (words: readonly string[]): boolean => COUNTERS.test(words.join(" "));

/** What a command prints, where that is numbers or is on the way to becoming them. */
export function printedNumbers(name: string, args: readonly Word[], reading: Reading, input: Value): Value | undefined {
  const mayCount =
    name === "grep" || name === "jq" || name === "gh" || input === NUMBERED_LINES || isUnseenNumber(input);
  if (!mayCount) return undefined;
  const { parsed, intents, output } = reading;
  if (!parsed || intents.some(({ kind }) => kind === "run") || args.some(({ kind }) => kind !== "known"))
    return undefined;
  const line = args.map(({ text }) => text).join(" ");
  const options = parsed.options.map(({ names }) => names);
  const hasOnly = (allowed: RegExp): boolean => options.every((names) => names.some((each) => allowed.test(each)));
  const has = (wanted: string): boolean => options.some((names) => names.includes(wanted));

  if (name === "grep" && hasOnly(/^-[cnEFivwxem]$/) && intents.length <= 1 && intents[0]?.kind !== "search") {
    if (has("-c")) return NUMBERS;
    if (has("-n")) return NUMBERED_LINES;
  }
  if (name === "jq" && hasOnly(/^-r$/) && NUMERIC_FILTER.test(parsed.operands[0]?.text ?? "")) return NUMBERS;
  if (name === "gh" && /^(?:pr|issue|run) (?:list|view)$/.test(parsed.subcommand.join(" "))) {
    const filters = parsed.options.filter(({ names }) => names.includes("--jq")).map(({ value }) => value?.text ?? "");
    return filters.length === 1 && [NUMERIC_FIELD, NUMERIC_FILTER].some((it) => it.test(filters[0] ?? ""))
      ? NUMBERS
      : undefined;
  }
  if (output?.kind === "subset" && intents.length === 0 && (input === NUMBERED_LINES || isUnseenNumber(input)))
    return input;
  if (input === NUMBERED_LINES) return name === "cut" && /^-d ?: -f ?1$|^-f ?1 -d ?:$/.test(line) ? NUMBERS : undefined;
  const trims = (name === "tr" && line.startsWith("-d ")) || (name === "xargs" && line === "");
  return trims && isUnseenNumber(input) ? NUMBERS : undefined;
}

const isUnseenNumber = (value: Value): boolean => value.length === 1 && value[0]?.kind === "token" && isNumber(value);
