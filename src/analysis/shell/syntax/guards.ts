import { type Command, forEachChild, type ParsedScript, type SyntaxNode } from "unbash";
import { LIMITS } from "../../../model/call.js";
import { SallyportError } from "../../../model/errors.js";

// The parser's tolerant recovery suits an editor, so every tree is inspected for where it may differ from the shell.

export interface Inspected {
  /** Why the tree may not be all that the shell would run. What it does show may still run, so judge it too. */
  readonly doubts: readonly string[];
  /** It has syntax that a plain POSIX shell takes for something else. */
  readonly needsBash: boolean;
}

export const tooDeep = (): SallyportError =>
  new SallyportError("limit-reached", `the command nests more than ${LIMITS.depth} levels deep`);

/** Visits the whole tree, which is also what makes the parser read the parts that it had put off. */
export function inspectScript(script: ParsedScript, source: string): Inspected {
  const found = { doubts: new Set<string>(), needsBash: false };
  if (source.includes("\0")) found.doubts.add("the command holds a NUL byte");
  inspect(script, { source, depth: 0, expandsQuotes: false, found });
  return { doubts: [...found.doubts], needsBash: found.needsBash };
}

const arithmeticSources = new WeakMap<SyntaxNode, string>();

/** The source of one of the three clauses of `for ((...))`. */
export const clauseText = (clause: SyntaxNode | undefined): string => (clause && arithmeticSources.get(clause)) ?? "";

interface Inspection {
  /** The string that positions index, which inside escaped backticks is not the input. */
  readonly source: string;
  readonly depth: number;
  /** Inside arithmetic, a subscript or `${...}`, where bash may expand what single quotes hold. */
  readonly expandsQuotes: boolean;
  readonly found: { readonly doubts: Set<string>; needsBash: boolean };
}

/** Most words are made of characters that mean nothing to any shell, or are one quoted string with nothing to expand. */
const PLAIN_WORD = /^(?:[\w./:,%-][\w./:,%=@+-]*|'[^'$`]*'|"[^"$`\\]*")$/;

/** What a word stands for, where that takes no parsing to tell. */
export const plainText = ({ text }: { readonly text: string }): string | undefined =>
  PLAIN_WORD.test(text) ? (text[0] === "'" || text[0] === '"' ? text.slice(1, -1) : text) : undefined;

function inspect(node: SyntaxNode, outer: Inspection): void {
  if (node.type === "Word" && PLAIN_WORD.test(node.text)) return;
  if (node.type === "Statement" || node.type === "AndOr" || node.type === "Pipeline") {
    forEachChild(node, (child) => inspect(child, outer));
    return;
  }
  const here = enter(node, outer);
  if (here.depth > LIMITS.depth) throw tooDeep();
  const doubt = doubtAbout(node, here);
  if (doubt) here.found.doubts.add(doubt);
  if (isBashOnly(node)) here.found.needsBash = true;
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
      return { source: node.source ?? outer.source, depth: outer.depth + 1, expandsQuotes: false, found: outer.found };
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

const SPLIT_NAME = "a line is continued in the middle of a variable's name";

function doubtAbout(node: SyntaxNode, { source, expandsQuotes }: Inspection): string | undefined {
  switch (node.type) {
    case "Script": {
      if (node.errors?.some(({ message }) => message.includes("nesting"))) throw tooDeep();
      return node.errors?.[0] && `a syntax error: ${node.errors[0].message}`;
    }
    case "Command":
      if (node.redirects.length > 0 && storesDescriptorInArray(node, source))
        return "a descriptor is stored in an array, whose subscript could hold a command";
      return dropsText(node, source) ? "a syntax error: a stray parenthesis" : undefined;
    case "HereDoc":
      return node.closing ? undefined : "a here-document is never closed";
    case "SingleQuoted":
    case "AnsiCQuoted":
      return expandsQuotes && /\$\(|`/.test(node.value) ? "bash may run a substitution inside these quotes" : undefined;
    case "ParameterExpansion":
      return /^[^']*(?:'[^'}]*'[^']*)*'[^'}]*\}./s.test(node.text)
        ? "shells disagree on where this ${...} ends"
        : undefined;
    case "SimpleExpansion":
      return /^\\\n[\w\\]/.test(source.slice(node.end, node.end + 3)) ? SPLIT_NAME : undefined;
    case "Literal":
    case "Word":
      return (node.type === "Literal" || !node.parts) && node.text.includes("$\\\n") ? SPLIT_NAME : undefined;
    case "Unknown":
      return "a parameter expansion that bash does not have";
    case "CommandExpansion":
    case "ProcessSubstitution":
      if (!node.script) return "a substitution cannot be parsed";
      return mayLoseSemicolon(node.script, node.script.source ?? source)
        ? "bash 5.2 may run two commands of this substitution as one"
        : undefined;
    case "Redirect":
      return node.target?.text.startsWith("!") && /[>&]/.test(source.charAt(node.target.pos - 1))
        ? "zsh reads >! as a redirection to the next word"
        : undefined;
    default:
      return undefined;
  }
}

/** The parser takes `{name[...]}>` for a word and a redirection, where the subscript has quotes in it. */
const storesDescriptorInArray = ({ name, args }: Command, source: string): boolean =>
  [name, ...args].some((word) => word && /[<>]/.test(source.charAt(word.end)) && /^\{\w+\[/.test(word.text));

/** Bash 5.2 prints a substitution's commands and reads them again, and drops a `;` that follows a here-document. */
function mayLoseSemicolon(script: ParsedScript, source: string): boolean {
  let hasHeredoc = false;
  let loses = false;
  const visit = (node: SyntaxNode): void => {
    hasHeredoc ||= node.type === "HereDoc";
    if (node.type !== "Word" && node.type !== "HereDoc") forEachChild(node, visit);
    loses ||= hasHeredoc && node.type === "Statement" && source[skipBlanks(source, node.end)] === ";";
  };
  visit(script);
  return loses;
}

const BLANKS = /(?:[ \t]|\\\n)*/y;

function skipBlanks(source: string, from: number): number {
  BLANKS.lastIndex = from;
  BLANKS.test(source);
  return BLANKS.lastIndex;
}

/** Whether some of a command's text belongs to none of its words, or a `(` follows it. */
function dropsText(command: Command, source: string): boolean {
  let at = command.pos;
  const leavesGap = (child: SyntaxNode): boolean => {
    const isGap = child.pos > at && !(child.pos === at + 1 && source[at] === " ") && skipBlanks(source, at) < child.pos;
    at = child.end;
    return isGap;
  };
  if (command.prefix.some(leavesGap) || (command.name && leavesGap(command.name)) || command.suffix.some(leavesGap))
    return true;
  const next = skipBlanks(source, at);
  return next < command.end || source[next] === "(";
}

/** To dash, `a &>f b` runs `b`, `[[ a > f ]]` writes `f`, and `((a))` runs `a`. */
function isBashOnly(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Redirect":
      return (
        node.operator.startsWith("&") ||
        (node.descriptor !== undefined && node.descriptor.end - node.descriptor.pos > 1)
      );
    case "Assignment":
      return node.append === true || node.index !== undefined;
    case "ArithmeticExpansion":
      return node.text.startsWith("$[");
    case "AnsiCQuoted":
    case "ArithmeticCommand":
    case "BraceExpansion":
    case "Coproc":
    case "LocaleString":
    case "TestCommand":
    case "Time":
      return true;
    default:
      return false;
  }
}
