import { readFileSync } from "node:fs";
import { builtFile } from "../platform/install.js";
import type { ProgramSpec } from "./spec.js";

let file: { readonly index: string; readonly specs: Buffer } | undefined;

function readSpecs(): NonNullable<typeof file> {
  const bytes = readFileSync(builtFile("specs.txt"));
  const end = bytes.indexOf("\n");
  return { index: bytes.toString("utf8", 0, end), specs: bytes.subarray(end + 1) };
}

/**
 * Specs are data, and a call needs few of them. So the build writes each as a line of JSON in `specs.txt`, and only a
 * line that is looked up is decoded. The first line has each spec's names, each between spaces, and then its place
 * among the other lines, between tabs.
 */
export function builtInNamed(name: string): ProgramSpec | undefined {
  file ??= readSpecs();
  const { index, specs } = file;
  const named = /\s/.test(name) ? -1 : index.indexOf(` ${name} `);
  if (named < 0) return undefined;
  const start = Number.parseInt(index.slice(index.indexOf("\t", named)), 10);
  return JSON.parse(specs.toString("utf8", start, specs.indexOf("\n", start)));
}
