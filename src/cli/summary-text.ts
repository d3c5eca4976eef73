import { counted, visible } from "../model/text.js";
import { OUTCOMES } from "../model/verdict.js";
import type { Summary } from "../tuning/summary.js";
import type { Tally } from "../tuning/tally.js";
import { label, paint } from "./terminal.js";

const BAR_WIDTH = 30;

export const figure = (count: number): string => count.toLocaleString("en").padStart(9);
export const bar = (part: number, whole: number): string => "█".repeat(Math.ceil((BAR_WIDTH * part) / whole));
const percent = (part: number, whole: number): string => `${((100 * part) / whole).toFixed(1)}%`;

/** A heading and the commonest texts under it; nothing where there are none. */
export function section(heading: string, tally: Tally, top: number): string[] {
  const rows = tally.top(top);
  const rest = tally.total - rows.reduce((sum, { count }) => sum + count, 0);
  const lines = rows.flatMap(({ text, count, note }) => [
    `${figure(count)}  ${visible(text)}`,
    ...(note ? [paint("dim", `${" ".repeat(11)}${visible(note)}`)] : []),
  ]);
  return tally.total === 0
    ? []
    : ["", paint("bold", heading), ...lines, ...(rest > 0 ? [`${figure(rest)}  others`] : [])];
}

export function outcomeLines({ calls, outcomes }: Summary): string[] {
  const quiet = percent(outcomes.allow + outcomes.contained, calls);
  const rows = OUTCOMES.map((outcome) =>
    `  ${label(outcome)}${figure(outcomes[outcome])} ${percent(outcomes[outcome], calls).padStart(6)} ${bar(outcomes[outcome], calls)}`.trimEnd(),
  );
  return [`${counted(calls, "call")}; ${quiet} passed without a question.`, ...rows];
}

export const summaryData = ({ calls, outcomes, asked, denied }: Summary, top: number): object => ({
  calls,
  ...outcomes,
  asked: asked.top(top),
  denied: denied.top(top),
});
