// Sample command lines for the destructive forms that specs describe.
import { known } from "../model/word.js";
import { parseArgv } from "./argv.js";
import { findSpec } from "./catalog.js";
import { destructionsIn } from "./destruction.js";
import { asSpec, inherited } from "./grammar.js";
import { entriesOf } from "./names.js";
import { readCommand } from "./read.js";
import type { CommandSpec, ReaderName } from "./spec.js";

/** One form for each reader that finds some by itself. */
const OF_READER: Readonly<Partial<Record<ReaderName, readonly string[]>>> = {
  api: ["-X", "DELETE", "repos/OWNER/REPO"],
  container: ["--privileged", "IMAGE"],
  kubernetes: ["secret", "NAME"],
  redis: ["FLUSHALL"],
  "database-shell": ["--eval", "DROP TABLE name"],
};

const wordsOfCondition = (condition: string): string[] =>
  /^[!#]/.test(condition) ? [] : condition.replaceAll("*", "NAME").split("=").filter(Boolean);

/** What may follow a command to make it destructive. Not every ending does. */
function endingsOf(path: readonly CommandSpec[]): string[][] {
  const spec = path.at(-1) ?? {};
  const reader = inherited(path, "reader");
  const ofReader =
    reader === "sql-client"
      ? [path[0]?.values?.includes("--command") ? "-c" : "-e", "DROP TABLE name"]
      : reader && OF_READER[reader];
  return [
    [],
    ...(ofReader ? [[...ofReader]] : []),
    ...Object.entries(spec.when ?? {}).flatMap(([conditions, { destroys }]) =>
      destroys ? entriesOf(conditions).map((together) => together.flatMap(wordsOfCondition)) : [],
    ),
    ...Object.entries(spec.commands ?? {}).flatMap(([names, entry]) =>
      entriesOf(names).flatMap(([name = ""]) =>
        endingsOf([...path, asSpec(entry)]).map((ending) => [name.replaceAll("*", "NAME"), ...ending]),
      ),
    ),
  ];
}

/** Destructive command lines that start with these words and have more after them. */
export function* destructiveFormsOf(start: readonly string[], extraSpecs: readonly unknown[]): Generator<string[]> {
  const spec = findSpec(start[0] ?? "", extraSpecs);
  const countIn = (words: readonly string[]): number =>
    destructionsIn(readCommand(words.map(known), extraSpecs).intents).length;
  const named = countIn(start);
  for (const ending of spec ? endingsOf(parseArgv(spec, start.map(known)).path) : []) {
    const words = [...start, ...ending];
    if (ending.length > 0 && countIn(words) > named) yield words;
  }
}
