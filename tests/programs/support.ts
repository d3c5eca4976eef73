import { known, type Word } from "../../src/model/word.js";
import { describeIntent } from "../../src/programs/examples.js";
import { readCommand } from "../../src/programs/read.js";

/** Splits at spaces outside quotes. An unquoted `$x` is one word that is known only at run time. */
export function wordsOf(line: string): Word[] {
  return (line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? []).map((source) => {
    const at = /['"]/.test(source) ? -1 : source.indexOf("$");
    if (at >= 0) return { kind: "unknown", text: source, prefix: source.slice(0, at), splits: false };
    return known(source.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  });
}

export const read = (line: string, extraSpecs: unknown[] = []) => readCommand(wordsOf(line), extraSpecs);

export const effectsOf = (line: string, extraSpecs: unknown[] = []) =>
  [...new Set(read(line, extraSpecs).intents.map(describeIntent))].sort();
