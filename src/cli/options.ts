import { userInfo } from "node:os";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Caller } from "../gate/situation.js";
import { usage } from "../model/errors.js";
import { shellQuote } from "../model/text.js";
import { isDirectory } from "../platform/files.js";

export interface GateOptions {
  readonly policy?: string;
  readonly cwd?: string;
  readonly role?: string;
  readonly sandbox?: string;
}

/** The options that every judging command takes. */
export const withGateOptions = (command: Command): Command =>
  command
    .option("--policy <file>", "a trusted policy in place of the workspace's")
    .option("--cwd <dir>", "the directory where the agent was started")
    .option("--role <name>", "narrow the agent to a role");

export const sandboxOption = (): Option =>
  new Option("--sandbox <state>", "judge as if a sandbox were, or were not, available").choices(["on", "off"]);

export function startDirOf({ cwd }: GateOptions): string {
  const directory = resolve(cwd ?? ".");
  if (isDirectory(directory)) return directory;
  throw usage(`--cwd: ${directory} is not a directory.`);
}

/** The caller that a command's options describe. */
export const callerOf = (options: GateOptions, agent: string, session: string = agent): Caller => ({
  agent,
  session,
  startDir: startDirOf(options),
  env: process.env,
  ...(options.policy !== undefined && { policy: resolve(options.policy) }),
  ...(options.role !== undefined && { roles: [options.role] }),
  ...(options.sandbox !== undefined && { sandbox: options.sandbox === "on" ? "own" : "none" }),
});

/** The person at the command line, as the ledger names them. */
export function personName(): string {
  try {
    return `user:${userInfo().username}`;
  } catch {
    // A container may run as an id that has no name.
    return `user:${process.getuid?.()}`;
  }
}

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const durationMs = (text: string): number =>
  Number(text.slice(0, -1) || Number.NaN) * (UNIT_MS[text.slice(-1)] ?? Number.NaN);

/** Reads `90s`, `30m`, `8h`, `7d` or `2w` as milliseconds. */
export function parseDuration(text: string): number {
  if (durationMs(text) > 0) return Math.round(durationMs(text));
  throw new InvalidArgumentError("Give a duration such as 90s, 30m, 8h or 7d.");
}

/** Reads an ISO 8601 date or time, or a duration before now, as an ISO time in UTC. */
export function parseTime(text: string): string {
  const time = /^\d{4}-\d\d/.test(text) ? Date.parse(text) : Date.now() - durationMs(text);
  if (Number.isFinite(time)) return new Date(time).toISOString();
  throw new InvalidArgumentError("Give a date such as 2026-03-01 or 2026-03-01T09:30, or a duration such as 2h.");
}

/** One word is a whole line. Several are one command's arguments, and are quoted back into a line. */
export const scriptOf = (words: readonly string[]): string =>
  words.length === 1 ? (words[0] ?? "") : words.map(shellQuote).join(" ");
