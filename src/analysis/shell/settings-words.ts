// `export $(cat .env | xargs)` and `env $(cat .env) COMMAND`: an env file's lines as the words that set variables.
import { basename } from "node:path";
import { known } from "../../model/word.js";
import { isEnvFileName } from "../../policy/secrets.js";
import { plainCommand } from "./commands.js";
import type { Step } from "./step.js";
import { expandWord } from "./syntax/expand.js";
import {
  plainText,
  type Redirection,
  type SimpleCommand,
  type SyntaxNode,
  type WordNode,
  type WordPart,
} from "./syntax/syntax.js";
import type { Value } from "./syntax/value.js";

const DELETING_SCRIPT = /^(?:\/[^/]*\/d|s\/[^/]*\/\/g?)$/;

/** The files that a command reads, where it prints only what is in them or on its input, and adds no word. */
function filesFiltered([program, ...args]: readonly string[]): readonly string[] | undefined {
  const takes = (options: RegExp): string[] => args.filter((arg) => !options.test(arg));
  switch (program) {
    case undefined:
    case "cat":
      return args;
    case "grep":
    case "egrep": {
      const [pattern = "-", ...files] = takes(/^-[vEh]+$/);
      return pattern.startsWith("-") ? undefined : files;
    }
    case "sed": {
      const [script = "", ...files] = takes(/^-[Ee]$/);
      return script.split(/; */).every((each) => DELETING_SCRIPT.test(each)) ? files : undefined;
    }
    case "tr":
      return args[0] === "-d" && args.length === 2 ? [] : undefined;
    case "xargs":
      return /^(?:-0|-r|-L ?1|-d ?\\n)?$/.test(args.join(" ")) ? [] : undefined;
    default:
      return undefined;
  }
}

/** A word's text, where nothing in it is expanded. */
function fixedText(word: SyntaxNode | undefined): string | undefined {
  if (word?.type !== "Word") return undefined;
  const isQuoted = (part: WordPart): boolean =>
    part.type === "SingleQuoted" ||
    (part.type === "DoubleQuoted" && part.parts.every(({ type }) => type === "Literal"));
  return word.parts?.every(isQuoted) ? word.value : plainText(word);
}

/** The file of `< FILE`. Any other redirection but `2>/dev/null` gives undefined. */
function filesOpened(redirection: Redirection): (string | undefined)[] {
  if (redirection.type !== "Redirect") return [undefined];
  const { descriptor, operator, target } = redirection;
  if (descriptor === undefined) return [operator === "<" ? fixedText(target) : undefined];
  const isErrors = descriptor.type === "FileDescriptor" && descriptor.value === 2;
  return isErrors && operator === ">" && target?.text === "/dev/null" ? [] : [undefined];
}

/** The files that one command of a pipeline reads. Undefined stands for anything else that it may print. */
function sourcesOf(node: SyntaxNode): readonly (string | undefined)[] {
  if (node.type !== "Command" || node.prefix.some(({ type }) => type === "Assignment")) return [undefined];
  const words = (node.name ? [node.name, ...node.args] : []).map(fixedText);
  const files = words.every((word) => word !== undefined) ? filesFiltered(words) : undefined;
  return [...(files ?? [undefined]), ...node.redirects.flatMap(filesOpened)];
}

/** Whether the word is one substitution that prints lines of env files, and nothing else. */
function printsSettings({ parts = [] }: WordNode): boolean {
  const [part] = parts;
  const statements = parts.length === 1 && part?.type === "CommandExpansion" ? (part.script?.commands ?? []) : [];
  const [statement] = statements;
  if (!statement || statements.length > 1) return false;
  const { command } = statement;
  const stages = (command.type === "Pipeline" ? command.commands : [command]).map(sourcesOf);
  return (
    stages[0]?.length !== 0 &&
    stages.flat().every((file) => file !== undefined && !file.startsWith("-") && isEnvFileName(basename(file)))
  );
}

/** Whether this argument of `export`, or this first argument of `env`, hands env files to the code that follows. */
export function exportsSettings({ name, args }: SimpleCommand, word: WordNode, step: Step): boolean {
  const isPlaced = name?.text === "export" || (name?.text === "env" && word === args[0] && args.length > 1);
  return isPlaced && step.state.functions.size === 0 && !step.hasOption("xtrace") && printsSettings(word);
}

/** Expands such a word, and marks the reads in it. That of a redirection is put down to `export` or `env`. */
export function expandSettings({ name }: SimpleCommand, word: WordNode, step: Step): readonly Value[] {
  const { effects } = step.trace;
  const start = effects.length;
  const values = expandWord(word, step);
  const command = plainCommand([known(name?.text ?? "")], step.frame);
  for (const effect of effects.splice(start))
    effects.push(effect.kind === "read" ? { ...effect, command: effect.command ?? command, exported: true } : effect);
  return values;
}
