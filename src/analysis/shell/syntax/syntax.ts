import { runInNewContext } from "node:vm";
import { forEachChild, type ParsedScript, parse, type Word, type WordPart } from "unbash";
import { LIMITS } from "../../../model/call.js";
import { SallyportError, systemCode } from "../../../model/errors.js";
import { type Inspected, inspectScript, tooDeep } from "./guards.js";

// With its guards, the only module that knows the parser.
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
export { clauseText, plainText } from "./guards.js";
export { forEachChild, tooDeep };

export interface Parsed extends Inspected {
  readonly script: ParsedScript;
}

const SMALL_SOURCE_LENGTH = 16_384;
const MAX_OPEN_SUBSTITUTIONS = 2048;
const PARSE_TIMEOUT_MS = 5000;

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
  const script = parse(source);
  const { doubts, needsBash } = inspectScript(script, source);
  return { script, doubts, needsBash };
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

const literalPart = (text: string, value: string = text): WordPart => ({
  type: "Literal",
  pos: 0,
  end: 0,
  text,
  value,
});

export const partsOf = (word: Word): readonly WordPart[] => word.parts ?? [literalPart(word.text, word.value)];
