import { readFileSync } from "node:fs";
import { builtFile } from "../platform/install.js";
import type { ProgramSpec } from "./spec.js";

let lines: readonly string[] | undefined;

/**
 * Specs are data, and a call needs few of them. So the build writes each on a line of `specs.txt`: its names, each between
 * spaces, then a tab and the spec as JSON. Only a line that is looked up is parsed.
 */
export function builtInNamed(name: string): ProgramSpec | undefined {
  lines ??= readFileSync(builtFile("specs.txt"), "utf8").split("\n");
  if (/\s/.test(name)) return undefined;
  const line = lines.find((each) => each.slice(0, each.indexOf("\t")).includes(` ${name} `));
  return line === undefined ? undefined : JSON.parse(line.slice(line.indexOf("\t")));
}
