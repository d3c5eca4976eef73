// The commands that `rebase --exec` and `bisect run` are given, and the `exec` lines of a rebase under way.
import { readFileSync, writeFileSync } from "node:fs";
import { entryAt } from "../../platform/files.js";

/** Names the shell for these steps. Where it is unset, as when a person goes on with the rebase, they run as ever. */
export const STEP_SHELL = "SALLYPORT_STEP_SHELL";

const CALL = `"\${${STEP_SHELL}:-sh}" -c `;

function viaStepShell(command: string): string {
  const isDone = command.startsWith(CALL) && /^'(?:[^']|'\\'')*'$/.test(command.slice(CALL.length));
  return isDone ? command : `${CALL}'${command.replaceAll("'", "'\\''")}'`;
}

export function containStepsIn(todo: string): void {
  if (!entryAt(todo)) return;
  const contain = (line: string): string =>
    line.replace(/^\s*(?:exec|x)\s+(.*?)\r?$/s, (_, command) => `exec ${viaStepShell(command)}`);
  writeFileSync(todo, readFileSync(todo, "latin1").split("\n").map(contain).join("\n"), "latin1");
}

/** The words of a git command with its steps handed to `shell`, or, with none, left out. */
export function withSteps(words: readonly string[], shell?: string): readonly string[] {
  if (words[0] === "bisect" && words[1] === "run")
    return shell === undefined ? ["bisect", "skip"] : ["bisect", "run", shell, "-c", '"$@"', "sh", ...words.slice(2)];
  if (words[0] !== "rebase") return words;
  const rest = [...words];
  const result: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [option, flags, joined] = /^(?:--exec(?:=|$)|(-[imfqv]*)x)(.*)$/s.exec(word) ?? [];
    const command = option === undefined ? undefined : joined || rest.shift();
    if (command === undefined) result.push(word);
    else result.push(...(flags && flags !== "-" ? [flags] : []), ...(shell ? ["--exec", viaStepShell(command)] : []));
  }
  return result;
}
