import { resolve } from "node:path";
import type { Word } from "../../model/word.js";
import type { Output, Reading } from "../../programs/intent.js";
import { literal, pathsIn, type Value } from "../../shell/value.js";
import { absolutePath, noteContent } from "./files.js";
import { UNSEEN } from "./frame.js";
import { printedPath } from "./printed-path.js";
import type { Step } from "./step.js";

/** Of the commands that print a bare token, those whose token is a number. */
export const COUNTS =
  /^(?:wc|e?grep|rg|seq|nproc|pgrep|pidof|stat|date(?: -u)? \+(?:%\d?[sNYmdHMSj])+$|git rev-list .*--count)(?: |$)/;

/** What a program prints, as far as that is known or bounded. */
export function outputOf(name: string, args: readonly Word[], { output, intents, parsed }: Reading, step: Step): Value {
  const { input } = step.frame;
  if (name === "cat" && args.every(({ text }) => text === "-") && args.length < 2)
    return input.taken ? UNSEEN : input.value;
  const path = printedPath(name, parsed, step);
  if (path !== undefined) return literal(`${path}\n`);
  if (output?.kind === "subset")
    return intents.length === 0 && pathsIn(input.value) && input.taken !== "bytes" ? input.value : UNSEEN;
  if (output?.kind === "token")
    return [
      { kind: "token", text: "(output)", hasLetters: !COUNTS.test([name, ...args.map(({ text }) => text)].join(" ")) },
    ];
  return output ? boundedOutput(output, step) : UNSEEN;
}

export function boundedOutput(output: Output, step: Step): Value {
  if (output.kind !== "paths") return UNSEEN;
  const roots = output.roots.flatMap((root) => (root.kind === "paths" ? [undefined] : [absolutePath(root, step.cwd)]));
  if (!roots.every((root) => root !== undefined)) return UNSEEN;
  const isAbsolute = output.roots.every((root) => root.text.startsWith("/"));
  const tidy = (root: string): string =>
    root.split("/").includes("..") ? step.trace.disk.realPath(root) : resolve(root);
  return [
    {
      kind: "paths",
      text: "(paths)",
      roots: roots.map(tidy),
      filter: output.filter,
      base: isAbsolute ? undefined : step.cwd,
    },
  ];
}

/** Notes what a program does with its standard input that a later command could notice. */
export function noteStreams([name]: readonly Word[], { intents }: Reading, step: Step): void {
  const { input } = step.frame;
  if (name?.text === "tee" && input.value !== UNSEEN) {
    for (const intent of intents) {
      const path = intent.kind === "write" && absolutePath(intent.path, step.cwd);
      if (path) noteContent(path, input.value, intent.keeps ?? false, step.trace);
    }
  }
  const stopsEarly = /(?:^|\/)(?:head|dd|od|xxd|hexdump|sed|grep|cmp)$/.test(name?.text ?? "");
  if (stopsEarly && !intents.some(({ kind }) => kind === "read" || kind === "search")) input.taken = "bytes";
  else if (input.from !== "outside") input.taken ??= "all";
}
