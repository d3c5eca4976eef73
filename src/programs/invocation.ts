import type { Word } from "../model/word.js";
import type { OptionRule, OptionTable } from "./grammar.js";
import type { ParsedArgv } from "./intent.js";
import type { CommandSpec, ProgramSpec } from "./spec.js";

export interface GivenOption {
  readonly names: readonly string[];
  /** The first of `values`. */
  readonly value?: Word;
  readonly values: readonly Word[];
  readonly rule: OptionRule;
  /** The index of its last word. */
  readonly position: number;
  readonly global?: boolean;
  readonly unlisted?: boolean;
}

/** A command line, sorted by its program's spec. */
export interface Invocation extends ParsedArgv {
  readonly argv: readonly Word[];
  readonly program: ProgramSpec;
  /** The program's spec, then each subcommand's. The last is `spec`. */
  readonly path: readonly CommandSpec[];
  readonly spec: CommandSpec;
  /** The options that the last subcommand accepts, its own first. */
  readonly tables: readonly OptionTable[];
  readonly options: readonly GivenOption[];
  /** The index of each operand's word. */
  readonly positions: readonly number[];
  /** How many words reach the end of the last subcommand. */
  readonly stem: number;
  /** What could not be understood, in words that follow the command's name. */
  readonly doubts: readonly string[];
  /** A word, known only at run time, that could turn out to be an option. */
  readonly hiddenOption?: Word;
}

/** Each use of the options that have one of these spellings. */
export const optionsNamed = (call: Invocation, ...spellings: string[]): GivenOption[] =>
  call.options.filter((option) => spellings.some((spelling) => option.names.includes(spelling)));

export const hasOption = (call: Invocation, ...spellings: string[]): boolean =>
  call.options.some((option) => spellings.some((spelling) => option.names.includes(spelling)));

export const valuesOf = (call: Invocation, ...spellings: string[]): Word[] =>
  optionsNamed(call, ...spellings).flatMap((option) => option.value ?? []);

/** The program and its subcommands, for messages. */
export const titleOf = (call: Invocation): string => [call.argv[0]?.text, ...call.subcommand].join(" ");
