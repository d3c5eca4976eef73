// Sample command lines for the destructive forms that specs describe.
import { known } from "../model/word.js";
import { parseArgv } from "./argv.js";
import { findSpec } from "./catalog.js";
import { destructionsIn } from "./destruction.js";
import { asSpec, inherited, optionTable } from "./grammar.js";
import { entriesOf, spellingsOf } from "./names.js";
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

/** The specs of clouds describe far more commands than are worth trying. */
const MAX_ENDINGS = 1000;

/** What may follow a command to make it destructive. Not every ending does. */
function* endingsOf(path: readonly CommandSpec[]): Generator<readonly string[]> {
  const spec = path.at(-1) ?? {};
  const reader = inherited(path, "reader");
  yield [];
  if (reader === "sql-client") yield [optionTable(spec).has("--command") ? "-c" : "-e", "DROP TABLE name"];
  else if (reader && OF_READER[reader]) yield OF_READER[reader];
  for (const [conditions, { destroys }] of Object.entries(spec.when ?? {})) {
    if (destroys) yield* entriesOf(conditions).map((together) => together.flatMap(wordsOfCondition));
  }
  for (const [names, entry] of Object.entries(spec.commands ?? {})) {
    const name = spellingsOf(names)[0]?.replaceAll("*", "NAME") ?? "";
    for (const ending of endingsOf([...path, asSpec(entry)])) yield [name, ...ending];
  }
}

/** Destructive command lines that start with these words and have more after them. */
export function* destructiveFormsOf(start: readonly string[], extraSpecs: readonly unknown[]): Generator<string[]> {
  const spec = findSpec(start[0] ?? "", extraSpecs);
  const countIn = (words: readonly string[]): number =>
    destructionsIn(readCommand(words.map(known), extraSpecs).intents).length;
  const named = countIn(start);
  let tried = 0;
  for (const ending of spec ? endingsOf(parseArgv(spec, start.map(known)).path) : []) {
    if (++tried > MAX_ENDINGS) return;
    const words = [...start, ...ending];
    if (ending.length > 0 && countIn(words) > named) yield words;
  }
}
