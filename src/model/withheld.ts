import { abridge, shellQuote, visible } from "./text.js";

/** Something that a contained command tried to use and did not get, or got a stand-in for. */
export interface Withheld {
  /** A short phrase, such as `~/.aws/config` or `writing to /opt/app`. Equal phrases are one cause. */
  readonly what: string;
  /** The narrowest rules that together supply it. Empty where no rule would. */
  readonly rules: readonly string[];
  /** What to do, as whole sentences, where asking for `rules` is not the whole answer. */
  readonly advice?: string;
  /** A sentence to follow the usual way of asking. */
  readonly caution?: string;
}

/** One for each cause, in order. */
export const distinctCauses = (withheld: readonly Withheld[]): Withheld[] =>
  withheld.filter(({ what }, index) => withheld.findIndex((other) => other.what === what) === index);

/** How a cleared command ended. One with no exit code adds to another: it is of a part, or of a server left running. */
export interface Ended {
  readonly exitCode?: number;
  readonly durationMs?: number;
  readonly withheld?: readonly Withheld[];
  /** The id of the undo point that was kept for it. */
  readonly point?: string;
}

const MAX_NAMED = 4;
const MAX_LINES = 5;

/** Every note holds this, which shows whether one has reached the agent. */
export const NOTE_MARK = "sallyport: the sandbox withheld";

const shown = (text: string): string => visible(abridge(text, 400));

function asking(withheld: readonly Withheld[]): string[] {
  if (withheld.length === 0) return [];
  const named = withheld.slice(0, MAX_NAMED);
  const more = withheld.length > MAX_NAMED ? ` (and ${withheld.length - MAX_NAMED} more)` : "";
  const rules = [...new Set(named.flatMap(({ rules }) => rules))].map((rule) => `--with ${shellQuote(shown(rule))}`);
  const advice = `If the command needs that, ask with: sallyport run ${rules.join(" ")} -- 'COMMAND'`;
  const cautions = named.map(({ caution }) => (caution ? `. ${shown(caution)}` : "")).join("");
  return [`${named.map(({ what }) => shown(what)).join(", ")}${more}. ${advice}${cautions}`];
}

/** The lines for the agent. Narrow rules come first, and leaving the sandbox last. */
export function noteOn(withheld: readonly Withheld[]): string {
  const causes = distinctCauses(withheld);
  const ruled = causes.filter(({ advice, rules }) => advice === undefined && rules.length > 0);
  const leaving = ruled.filter(({ rules }) => rules[0]?.startsWith("unconfined("));
  const explained = causes.filter((cause) => !ruled.includes(cause)).slice(0, MAX_LINES);
  return [
    ...asking(ruled.filter((cause) => !leaving.includes(cause))),
    ...explained.map(({ what, advice = "" }) => `${shown(what)}. ${shown(advice)}`.trimEnd()),
    ...asking(leaving),
  ]
    .map((line) => `${NOTE_MARK} ${line}\n`)
    .join("");
}
