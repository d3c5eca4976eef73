import { resolve } from "node:path";
import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Output, Reading } from "../../programs/intent.js";
import { absolutePath, noteContent } from "./files.js";
import { UNSEEN } from "./frame.js";
import { NUMBERS, printedNumbers, tokenIsNumber } from "./printed-numbers.js";
import { printedPath } from "./printed-path.js";
import type { Step } from "./step.js";
import { literal, pathsIn, type Value } from "./syntax/value.js";

/** What a program prints, as far as that is known or bounded. */
export function outputOf(name: string, args: readonly Word[], reading: Reading, step: Step): Value {
  const { output, intents, parsed, command } = reading;
  const { input } = step.frame;
  const lines = input.taken === "bytes" ? UNSEEN : input.value;
  if (name === "cat" && args.length < 2 && args.every(({ text }) => text === "-")) return input.taken ? UNSEEN : lines;
  if (name === "ls") return listedFiles(reading, step);
  const path = printedPath(name, parsed, step);
  if (path !== undefined) return literal(`${path}\n`);
  const numbers = printedNumbers(name, args, reading, lines);
  if (numbers) return numbers;
  switch (output?.kind) {
    case "subset":
      return intents.length === 0 && pathsIn(lines) ? lines : UNSEEN;
    case "token":
      return printedToken(command);
    default:
      return output ? boundedOutput(output, step) : UNSEEN;
  }
}

export const printedToken = ({ words }: Command): Value =>
  tokenIsNumber(words) ? NUMBERS : [{ kind: "token", text: "(output)", hasLetters: true, isPrinted: true }];

/** Given files and no directory, `ls` prints their names back. */
function listedFiles({ parsed }: Reading, step: Step): Value {
  const isFile = (word: Word): boolean => {
    const path = absolutePath(word, step.cwd);
    return (
      path !== undefined && !word.text.startsWith("-") && ["file", "missing"].includes(step.trace.disk.kindOf(path))
    );
  };
  const isPlain = parsed?.options.every(({ names }) => /^-[1tSr]$/.test(names[0] ?? ""));
  if (!parsed || !isPlain || parsed.operands.length === 0 || !parsed.operands.every(isFile)) return UNSEEN;
  return boundedOutput({ kind: "paths", roots: parsed.operands, filter: {} }, step);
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
export function noteStreams(name: string, { intents }: Reading, step: Step): void {
  const { input } = step.frame;
  if (name === "tee" && input.value !== UNSEEN) {
    for (const intent of intents) {
      const path = intent.kind === "write" && absolutePath(intent.path, step.cwd);
      if (path) noteContent(path, input.value, intent.keeps ?? false, step.trace);
    }
  }
  const stopsEarly = /(?:^|\/)(?:head|dd|od|xxd|hexdump|sed|grep|cmp)$/.test(name);
  if (stopsEarly && !intents.some(({ kind }) => kind === "read" || kind === "search")) input.taken = "bytes";
  else if (input.from !== "outside") input.taken ??= "all";
}
