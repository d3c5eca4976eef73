import { openSync, readSync } from "node:fs";
import { builtFile } from "../platform/install.js";
import type { ProgramSpec } from "./spec.js";

const FIRST_READ_BYTES = 32 * 1024;

/** It stays open, so that the index and the specs come from one file even if an upgrade replaces it. */
let file: { readonly fd: number; readonly index: string } | undefined;

function lineAt(fd: number, position: number, length = FIRST_READ_BYTES): string {
  const bytes = Buffer.allocUnsafe(length);
  const read = bytes.subarray(0, readSync(fd, bytes, 0, length, position));
  const end = read.indexOf("\n");
  if (end >= 0) return read.toString("utf8", 0, end);
  if (read.length < length) throw new Error("specs.txt is cut short. Install Sallyport again.");
  return lineAt(fd, position, 16 * length);
}

function openSpecs(): NonNullable<typeof file> {
  const fd = openSync(builtFile("specs.txt"), "r");
  return { fd, index: lineAt(fd, 0) };
}

/**
 * Specs are data, and a call needs few of them. So the build writes each as a line of JSON in `specs.txt`, and only a
 * line that is looked up is read. The first line has each spec's names, each between spaces, and then its place
 * among the other lines, between tabs.
 */
export function builtInNamed(name: string): ProgramSpec | undefined {
  file ??= openSpecs();
  const { fd, index } = file;
  const named = /\s/.test(name) ? -1 : index.indexOf(` ${name} `);
  if (named < 0) return undefined;
  const start = Number.parseInt(index.slice(index.indexOf("\t", named)), 10);
  return JSON.parse(lineAt(fd, Buffer.byteLength(index) + 1 + start));
}
