// A line whose git commands run outside the sandbox, each through `git.cjs`, which keeps what git starts inside.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Command } from "../../model/effect.js";
import { escapeRegExp } from "../../model/text-search.js";
import { builtFile } from "../../platform/install.js";
import { nodeCommand } from "../node-options.js";
import type { Order } from "../order.js";
import { makePrivateDirectory } from "../private-directory.js";

/** Options for a message, a file or a new branch. */
const TAKES_ONE_WORD = /^(?:-[a-z]*[mFbBC]|--message|--file)$/;

export interface Line {
  readonly order: Order;
  /** Set where the commands come out of a sandbox: the paths named `.git`, and the git directories, that it cannot write. */
  readonly guarded?: readonly string[];
  /** The variables that the line gave the command there. They go to the code that git starts, and not to git. */
  readonly variables?: Readonly<Record<string, string>>;
}

/** `text` is the whole of a part that is to be judged again before it runs. */
export interface PartLine extends Line {
  readonly text?: string;
}

/** Makes a private directory that holds the data. */
export function makeDesk<Data extends Line>(data: Data): string {
  const desk = makePrivateDirectory(`${data.order.site.stateDir}/sandbox/git`);
  writeFileSync(`${desk}/data`, JSON.stringify({ ...data, order: { ...data.order, script: "", parts: undefined } }));
  return desk;
}

export const readDesk = <Data extends Line>(desk: string): Data => JSON.parse(readFileSync(`${desk}/data`, "utf8"));

export const removeDesk = (desk: string): void => rmSync(desk, { recursive: true, force: true });

export const entryCommand = (...words: string[]): string => nodeCommand(builtFile("git.cjs"), ...words);

export function writeScript(path: string, ...lines: string[]): string {
  writeFileSync(path, ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o700 });
  return path;
}

/** Whether the words are those of the command. What is known only at run time may be anything, but not the subcommand. */
export function isCommand(words: readonly string[], { words: expected, unknown = [], stem }: Command): boolean {
  if (unknown.length > 0 && stem < 2) return false;
  const pieces = expected.map((word, index) => {
    if (!unknown.includes(index)) return `${escapeRegExp(word)}\0`;
    return TAKES_ONE_WORD.test(expected[index - 1] ?? "") ? "[^\0]*\0" : "(?:.*\0)?";
  });
  return new RegExp(`^${pieces.join("")}$`, "s").test(`${words.join("\0")}\0`);
}
