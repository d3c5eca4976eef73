import type { Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { readFile } from "../roles.js";
import { startOf } from "../words.js";
import type { Addition } from "./addition.js";

const REACHES_OUT = /system|getline|ENVIRON|ARGV|SYMTAB|extension|[@|>]/;
const TOKEN = /[ \t\r]+|\\\n|#[^\n]*|"(?:[^"\\\n]|\\.)*"|[A-Za-z_]\w*|[\d.]+|\|\||&&|\+\+|--|>>|[^"]/y;
/** Awks differ on a slash inside brackets, so an expression with one does not match. */
const REGEX = /\/(?:[^/\\[\n]|\\.|\[\^?\]?(?:\[:\w+:\]|\\[^\]/\n]|\[(?!:)|[^[\]/\\\n])*\])*\//y;
const BEFORE_REGEX = /^(?:print|printf|return|else|do|in|case|exit|[^\w.")\]/].*|)$/s;
/** After these, some awks read a slash as division and others as a regular expression. */
const BEFORE_EITHER = /^(?:\+\+|--|length|\$|condition\))$/;

/** The program's tokens, without spaces and comments; `undefined` where awks could split it differently. */
function tokenize(program: string): string[] | undefined {
  const tokens: string[] = [];
  const openers: string[] = [];
  let previous = "";
  for (let position = 0; position < program.length; ) {
    const isSlash = program[position] === "/";
    if (isSlash && BEFORE_EITHER.test(previous)) return undefined;
    const pattern = isSlash && BEFORE_REGEX.test(previous) ? REGEX : TOKEN;
    pattern.lastIndex = position;
    const token = pattern.exec(program)?.[0];
    if (token === undefined) return undefined;
    position += token.length;
    if (/^[ \t\r#\\]/.test(token)) continue;
    if (token === "(") openers.push(previous);
    const endsCondition = token === ")" && /^(?:if|while|for)$/.test(openers.pop() ?? "");
    // A division sign is an operator like any other, while a whole expression is a value.
    previous = endsCondition ? "condition)" : token === "/" ? "*" : token;
    tokens.push(token);
  }
  return tokens;
}

/** `>` compares, except in a print statement and outside its brackets. */
function redirects(tokens: readonly string[]): boolean {
  let depth: number | undefined;
  for (const [index, token] of tokens.entries()) {
    if (token === "print" || token === "printf") depth = 0;
    if (depth === undefined) continue;
    if (token === "(" || token === "[") depth++;
    else if (token === ")" || token === "]") depth--;
    else if (token.startsWith(">") && depth <= 0 && !isStandardStream(tokens, index + 1)) return true;
    else if (token === ";" || token === "}") depth = undefined;
    else if (token === "\n" && depth === 0 && /[\w")\]]$/.test(tokens[index - 1] ?? "")) depth = undefined;
  }
  return false;
}

const isStandardStream = (tokens: readonly string[], index: number): boolean =>
  /^"\/dev\/(?:stderr|stdout|null)"$/.test(tokens[index] ?? "") && /^[;}\n]?$/.test(tokens[index + 1] ?? "");

/** Whether a program only turns its input into output: no commands, no files of its own, no environment. */
function isHarmlessAwk(program: string): boolean {
  if (!REACHES_OUT.test(program)) return true;
  const tokens = tokenize(program);
  if (!tokens) return false;
  const reachesOut = (token: string): boolean => !/^(?:["/>]|\|\|)/.test(token) && REACHES_OUT.test(token);
  return !tokens.some(reachesOut) && !redirects(tokens);
}

function readOperand(word: Word): Intent[] {
  if (/^[A-Za-z_]\w*=/.test(startOf(word))) return [];
  return startOf(word).startsWith("/inet") ? [{ kind: "run", why: "awk opens a network connection" }] : readFile(word);
}

export function readAwk(call: Invocation): Addition {
  const hasProgramOption = hasOption(call, "-e", "-f");
  const programs = hasProgramOption ? valuesOf(call, "-e") : call.operands.slice(0, 1);
  const intents = call.operands.slice(hasProgramOption ? 0 : 1).flatMap(readOperand);
  const text = programs.map((program) => program.text).join("\n");
  if (programs.every((program) => program.kind === "known") && isHarmlessAwk(text)) return { intents };
  return { intents, doubt: "has a program that may run commands or open files" };
}
