import { once } from "node:events";
import { styleText } from "node:util";
import type { Progress } from "../model/progress.js";
import type { Outcome } from "../model/verdict.js";

/** One style only: given a list, Node 20 colours even a pipe. */
type Style = Extract<Parameters<typeof styleText>[0], string>;

/** Colour follows standard output's terminal, `NO_COLOR` and `FORCE_COLOR`. */
export const paint = (style: Style, text: string): string =>
  process.env.NO_COLOR ? text : styleText(style, text, { stream: process.stdout, validateStream: true });

const COLOURS: Readonly<Record<Outcome, Style>> = { allow: "green", contained: "cyan", ask: "yellow", deny: "red" };

/** An outcome in its colour, padded so that what follows lines up. */
export const label = (outcome: Outcome): string => paint(COLOURS[outcome], outcome.padEnd("contained".length));

/** Writes a line or several, and waits where the reader is slow, so that memory stays flat. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

const QUIET_MS = 1000;

/** Reports on long work on standard error: in place on a terminal, and otherwise a line now and then. */
export function withProgress<Result>(what: string, work: (update: Progress) => Promise<Result>): Promise<Result> {
  const { stderr } = process;
  let next = Date.now() + QUIET_MS;
  let shown = false;
  const update: Progress = (done, total) => {
    if (Date.now() < next) return;
    next = Date.now() + (stderr.isTTY ? 100 : 2 * QUIET_MS);
    shown = true;
    const text = `${what}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")} (${Math.floor((100 * done) / total)}%)`;
    stderr.write(stderr.isTTY ? `\r${text}` : `${text}\n`);
  };
  return work(update).finally(() => {
    if (shown && stderr.isTTY) stderr.write("\r\x1b[K");
  });
}

/** A time in UTC, to the second. */
export const moment = (time: number | string): string => `${new Date(time).toISOString().slice(0, 19)}Z`;
