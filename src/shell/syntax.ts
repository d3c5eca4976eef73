import { runInNewContext } from "node:vm";
import {
  type Command,
  forEachChild,
  type ParsedScript,
  parse,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";
import { LIMITS } from "../model/call.js";
import { SallyportError, systemCode } from "../model/errors.js";

// The only module that knows the parser. Its tolerant recovery suits an editor, so every tree is inspected here
// for the places where it may differ from what bash would do.
export type {
  AndOr,
  ArithmeticFor,
  Assignment,
  Case,
  Command as SimpleCommand,
  CompoundList,
  For,
  Function as FunctionNode,
  HereDoc,
  If,
  ParameterExpansionPart,
  ParameterOperation,
  ParsedScript as Script,
  Pipeline,
  Redirection,
  Select,
  Statement,
  SyntaxNode,
  TestExpression,
  While,
  Word as WordNode,
  WordPart,
} from "unbash";
export { forEachChild };

export interface Parsed {
  readonly script: ParsedScript;
  /** Why the tree may not be all that the shell would run. What it does show may still run, so judge it too. */
  readonly doubts: readonly string[];
}

const SMALL_SOURCE_LENGTH = 16_384;
const MAX_OPEN_SUBSTITUTIONS = 2048;
const PARSE_TIMEOUT_MS = 5000;

export const tooDeep = (): SallyportError =>
  new SallyportError("limit-reached", `the command nests more than ${LIMITS.depth} levels deep`);

/** Throws past the size and nesting limits. */
export function parseScript(source: string): Parsed {
  if (source.length * 3 > LIMITS.commandBytes && Buffer.byteLength(source) > LIMITS.commandBytes) {
    throw new SallyportError("input-too-large", `the command is larger than ${LIMITS.commandBytes / 2 ** 20} MiB`);
  }
  if (source.length < SMALL_SOURCE_LENGTH) return parseAndInspect(source);
  // The parser reads the rest of the text again for each substitution that is open, before it reports the depth.
  if (mostOpenSubstitutions(source) > MAX_OPEN_SUBSTITUTIONS) throw tooDeep();
  try {
    return runInNewContext("run()", { run: () => parseAndInspect(source) }, { timeout: PARSE_TIMEOUT_MS });
  } catch (error) {
    if (systemCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new SallyportError("limit-reached", `the command takes more than ${PARSE_TIMEOUT_MS / 1000} s to parse`);
  }
}

function parseAndInspect(source: string): Parsed {
  const doubts = new Set<string>();
  if (source.includes("\0")) doubts.add("the command holds a NUL byte");
  const script = parse(source);
  inspect(script, { source, depth: 0, expandsQuotes: false, doubts });
  return { script, doubts: [...doubts] };
}

/** A rough count that takes no notice of quotes, so its bound lies far above the real one. */
function mostOpenSubstitutions(source: string): number {
  let open = 0;
  let most = 0;
  for (const [mark] of source.matchAll(/[$<>]\(|\)/g)) {
    open = mark === ")" ? Math.max(0, open - 1) : open + 1;
    most = Math.max(most, open);
  }
  return most;
}

/** The one word that `text` spells, if it spells just one. */
export function parseWord(text: string): Word | undefined {
  const { script, doubts } = parseScript(`: ${text.startsWith("#") ? "\\" : ""}${text}`);
  const command = script.commands[0]?.command;
  if (doubts.length > 0 || script.commands.length > 1 || command?.type !== "Command") return undefined;
  const [word, extra] = command.suffix;
  return word?.type === "Word" && !extra ? word : undefined;
}

/** The parts of text in which substitutions are live and quotes are not, as in arithmetic. */
export function parseTemplate(text: string): readonly WordPart[] | undefined {
  const { script, doubts } = parseScript(`: <<END_OF_TEMPLATE\n${text}\nEND_OF_TEMPLATE`);
  const command = script.commands[0]?.command;
  if (doubts.length > 0 || script.commands.length > 1 || command?.type !== "Command") return undefined;
  const [heredoc] = command.redirects;
  return heredoc?.type === "HereDoc" ? (heredoc.body.parts ?? [literalPart(text)]) : undefined;
}

export const literalPart = (text: string, value: string = text): WordPart => ({
  type: "Literal",
  pos: 0,
  end: 0,
  text,
  value,
});

export const partsOf = (word: Word): readonly WordPart[] => word.parts ?? [literalPart(word.text, word.value)];

const arithmeticSources = new WeakMap<SyntaxNode, string>();

/** The source of one of the three clauses of `for ((...))`. */
export const clauseText = (clause: SyntaxNode | undefined): string => (clause && arithmeticSources.get(clause)) ?? "";

interface Inspection {
  /** The string that positions index, which inside escaped backticks is not the input. */
  readonly source: string;
  readonly depth: number;
  /** Inside arithmetic, a subscript or `${...}`, where bash may expand what single quotes hold. */
  readonly expandsQuotes: boolean;
  readonly doubts: Set<string>;
}

function inspect(node: SyntaxNode, outer: Inspection): void {
  const here = enter(node, outer);
  if (here.depth > LIMITS.depth) throw tooDeep();
  const doubt = doubtAbout(node, here);
  if (doubt) here.doubts.add(doubt);
  if (node.type === "ArithmeticFor") {
    for (const clause of [node.initialize, node.test, node.update]) {
      if (clause) arithmeticSources.set(clause, here.source.slice(clause.pos, clause.end));
    }
  }
  forEachChild(node, (child) => {
    const isSubscript = node.type === "Assignment" && child === node.index;
    inspect(child, isSubscript ? { ...here, expandsQuotes: true } : here);
  });
}

function enter(node: SyntaxNode, outer: Inspection): Inspection {
  switch (node.type) {
    case "Script":
      return { ...outer, source: node.source ?? outer.source, depth: outer.depth + 1, expandsQuotes: false };
    case "CompoundList":
    case "TestGroup":
      return { ...outer, depth: outer.depth + 1, expandsQuotes: false };
    case "ArithmeticCommand":
    case "ArithmeticExpansion":
    case "ArithmeticFor":
    case "ParameterExpansion":
      return { ...outer, depth: outer.depth + 1, expandsQuotes: true };
    default:
      return outer;
  }
}

function doubtAbout(node: SyntaxNode, { source, expandsQuotes }: Inspection): string | undefined {
  switch (node.type) {
    case "Script": {
      if (node.errors?.some(({ message }) => message.includes("nesting"))) throw tooDeep();
      return node.errors?.[0] && `a syntax error: ${node.errors[0].message}`;
    }
    case "Command":
      if (storesDescriptorInArray(node, source))
        return "a descriptor is stored in an array, whose subscript could hold a command";
      return dropsText(node, source) ? "a syntax error: a stray parenthesis" : undefined;
    case "HereDoc":
      return node.closing ? undefined : "a here-document is never closed";
    case "SingleQuoted":
    case "AnsiCQuoted":
      return expandsQuotes && /\$\(|`/.test(node.value) ? "bash may run a substitution inside these quotes" : undefined;
    case "Unknown":
      return "a parameter expansion that bash does not have";
    case "CommandExpansion":
    case "ProcessSubstitution":
      return node.script ? undefined : "a substitution cannot be parsed";
    case "Redirect":
      return node.target?.text.startsWith("!") && source[node.target.pos - 1] === ">"
        ? "zsh reads >! as a redirection to the next word"
        : undefined;
    default:
      return undefined;
  }
}

/** The parser takes `{name[...]}>` for a word and a redirection, where the subscript has quotes in it. */
const storesDescriptorInArray = ({ name, args }: Command, source: string): boolean =>
  [name, ...args].some((word) => word && /[<>]/.test(source.charAt(word.end)) && /^\{\w+\[/.test(word.text));

const BLANKS = /(?:[ \t]|\\\n)*/y;

function skipBlanks(source: string, from: number): number {
  BLANKS.lastIndex = from;
  BLANKS.test(source);
  return BLANKS.lastIndex;
}

/** Whether some of a command's text belongs to none of its words, or a `(` follows it. */
function dropsText(command: Command, source: string): boolean {
  let at = command.pos;
  for (const child of [...command.prefix, ...(command.name ? [command.name] : []), ...command.suffix]) {
    if (skipBlanks(source, at) < child.pos) return true;
    at = child.end;
  }
  const next = skipBlanks(source, at);
  return next < command.end || source[next] === "(";
}
