// The runner is a script in the state directory that starts what the hook has cleared, and nothing else. It is the way
// into the sandbox on a host that would ignore a rewrite, or would run the wrapper inside a sandbox of its own.
import { chmodSync } from "node:fs";
import { basename } from "node:path";
import { homeOf, resolveExisting, stateDirOf } from "../../analysis/site.js";
import { findBash, runnerFile } from "../../hosts/install/hook-command.js";
import type { Clearance } from "../../model/clearance.js";
import type { Environment } from "../../model/site.js";
import { abridge, shellQuote } from "../../model/text.js";
import { replaceFile, textAt } from "../../platform/files.js";
import { builtFile } from "../../platform/install.js";
import { IN_HOST_SANDBOX, leaveHandover } from "./handover.js";

/** One quoted word that no shell expands, with no character that a terminal would act on. */
const LITERAL = /^(?:'[^']*'|"[^"$`\\!]*"|\\'|[\w./-])+$/;
const CONTROL = /[^\P{Cc}\t\n]/u;

const unquoted = (word: string): string =>
  word.replace(/'([^']*)'|"([^"]*)"|\\'/g, (_all, single?: string, double?: string) => single ?? double ?? "'");

/** Each way in which an agent may write the runner's path. */
function spellings(env: Environment): string[] {
  const [file, home] = [runnerFile(stateDirOf(env)), homeOf(env)];
  return [shellQuote(file), ...(file.startsWith(`${home}/`) ? [`~/${shellQuote(file.slice(home.length + 1))}`] : [])];
}

export const runnerCommand = (env: Environment, words: readonly string[]): string =>
  [runnerFile(stateDirOf(env)), ...words].map(shellQuote).join(" ");

export const namesRunner = (command: string, env: Environment): boolean =>
  spellings(env).some((spelling) => command.includes(`${spelling} `));

/** X, where the whole command is the runner with X in quotes. */
export function scriptSentIn(command: string, env: Environment): string | undefined {
  const line = command.trim();
  const start = spellings(env).find((spelling) => line.startsWith(`${spelling} `));
  const word = start === undefined ? "" : line.slice(start.length).trimStart();
  return LITERAL.test(word) && !CONTROL.test(word) ? unquoted(word) : undefined;
}

/**
 * It is written as it is needed, so that it names the Node that is in use. Two words end in a sealed ticket, and one
 * is a command for which a handover waits.
 */
function writeRunner(stateDir: string): void {
  const [node, tickets] = [process.execPath, `${stateDir}/tickets`].map(shellQuote);
  const text = `#!${findBash()} -p
# Written by Sallyport. It starts only what the hook has cleared.
[[ -w ${shellQuote(stateDir)} ]] || { echo ${shellQuote(`sallyport: ${IN_HOST_SANDBOX}`)} >&2; exit 126; }
if [[ $2 =~ ^[0-9a-z-]+#[0-9a-f]{64}$ ]]; then
  exec "$BASH" -p ${shellQuote(builtFile("wrapper.sh"))} ${node} ${tickets}/"$2"
fi
sp_line=$(NODE_OPTIONS= ${node} ${shellQuote(builtFile("runner.cjs"))} ${shellQuote(stateDir)} "$*") || exit 126
exec "$BASH" -pc "$sp_line"
`;
  const file = runnerFile(stateDir);
  if (textAt(file) !== text) replaceFile(file, text);
  chmodSync(file, 0o700);
}

/** Makes the runner start `line` when it is next given this command. */
export function armRunner({ site, call }: Clearance, command: string, line: string): void {
  writeRunner(site.stateDir);
  leaveHandover(site.stateDir, command, { line, cwd: resolveExisting(call.cwd) });
}

/** A line that no agent can guess, and that any host can read as a plain command. Its first word is for a person. */
export function runnerLineFor({ site, env }: Clearance, command: string, ticket: string): string {
  writeRunner(site.stateDir);
  return runnerCommand(env, [abridge(command, 200).replace(/[^\w ./:=@&|;,+-]+/g, " "), basename(ticket)]);
}
