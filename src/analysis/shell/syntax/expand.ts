import { ansiCText } from "./ansi-c.js";
import { followArithmetic } from "./arithmetic.js";
import { expandBraces } from "./braces.js";
import { chunksOf, fieldsOf, joinSegments, type Segment } from "./fields.js";
import { expandParameter, type Operands } from "./parameter.js";
import type { Scope } from "./scope.js";
import { type HereDoc, parseTemplate, parseWord, partsOf, plainText, type WordNode, type WordPart } from "./syntax.js";
import { anyWords, itemAt, literal, textOf, token, unknown, type Value } from "./value.js";
import { bracesDifferInZsh, meansMoreInZsh } from "./zsh.js";

/** Where a word stands, which decides where a tilde counts and whether `@(a|b)` is safe. An `inner` one is part of another. */
type Position = "argument" | "assignment" | "inner" | "pattern";

/** A word through all of bash's expansions: braces, tildes, substitutions, splitting and globs. */
export function expandWord(word: WordNode, scope: Scope, position: Position = "argument"): readonly Value[] {
  const plain = plainText(word) ?? (isPlain(word) ? word.value : undefined);
  if (plain !== undefined) return [literal(plain)];
  const texts = word.text.includes("{") ? expandBraces(word) : [word.text];
  if (texts?.length === 1 && texts[0] === word.text) return fieldsOf(segmentsOf(word, position, scope), scope);
  if (scope.zsh && bracesDifferInZsh(word.text)) scope.doubt("unknown", `zsh expands ${word.text} otherwise than bash`);
  if (!texts) {
    segmentsOf(word, "argument", scope);
    const isRange = /^\{\d+\.\.\d+(?:\.\.\d+)?\}$/.test(word.text);
    return [isRange ? [{ kind: "token", text: word.text, several: true }] : anyWords(word.text)];
  }
  scope.spend((texts.length * (word.text.length + 100)) / 1000);
  return texts.flatMap((text) => {
    if (text === "") return scope.goesAsZsh() ? [literal("")] : [];
    const again = parseWord(text);
    if (again) return fieldsOf(segmentsOf(again, "inner", scope), scope);
    scope.doubt("unknown", "braces expand to text that cannot be parsed");
    return [anyWords(text)];
  });
}

/** Bare text, or one quoted string with nothing to expand. */
function isPlain({ parts, text }: WordNode): boolean {
  if (!parts) return !/^=|[\\~{*?[$]/.test(text);
  const type = parts.length === 1 ? parts[0]?.type : undefined;
  return type === "SingleQuoted" || (type === "DoubleQuoted" && !/[$`]/.test(text));
}

/** A word that is neither split nor globbed. */
export const expandString = (word: WordNode, position: Position, scope: Scope): Value =>
  joinSegments(segmentsOf(word, position, scope));

export function expandHeredoc({ body, delimiter, operator }: HereDoc, scope: Scope): Value {
  const untab = (text: string): string => (operator === "<<-" ? text.replace(/(^|\n)\t+/g, "$1") : text);
  if (delimiter?.quoted) return literal(untab(body.text));
  const unescaped = (text: string): string => text.replace(/\\([$`\\])|\\\n/g, "$1");
  if (!body.parts) return literal(untab(unescaped(body.text)));
  return joinSegments(
    body.parts.flatMap((part, index) => {
      if (part.type !== "Literal") return partSegments(part, true, scope);
      // Tabs after a substitution are not at the start of a line.
      const text = unescaped(part.text);
      return chunksOf(literal(index === 0 ? untab(text) : untab(`.${text}`).slice(1)), "quoted");
    }),
  );
}

/** Follows the source of an arithmetic expression, and gives its value where that is a plain number. */
export function expandArithmetic(text: string, scope: Scope): number | undefined {
  const parts = /[$`]/.test(text) ? parseTemplate(text) : undefined;
  const expression = parts ? joinSegments(parts.flatMap((part) => partSegments(part, true, scope))) : literal(text);
  followArithmetic(expression, scope);
  scope.mayFail();
  const plain = textOf(expression)?.trim() ?? "";
  return /^(?:0|[1-9]\d{0,14})$/.test(plain) ? Number(plain) : undefined;
}

function segmentsOf(word: WordNode, position: Position, scope: Scope): readonly Segment[] {
  const parts = partsOf(word);
  if (scope.zsh && meansMoreInZsh(parts)) scope.doubt("unknown", `zsh reads ${word.text} otherwise than bash`);
  // Bash also expands the tildes of an argument that looks like an assignment, as in `dd of=~/x`.
  const looksAssigned = position === "argument" && /^[A-Za-z_]\w*\+?=.*~/s.test(word.text) && !scope.goesAsZsh();
  const assigns = position === "assignment" || looksAssigned;
  return parts.flatMap((part, index) => {
    if (part.type === "ExtendedGlob" && position !== "pattern") {
      scope.doubt("unknown", `${part.text} is an extended glob, or in zsh a qualifier that can run code`);
    }
    if (part.type !== "Literal" || !part.text.includes("~")) return partSegments(part, false, scope);
    return withTildes(
      part.text,
      { isFirst: index === 0, isLast: index === parts.length - 1, assigns, isNamed: looksAssigned },
      scope,
    );
  });
}

/** Where a run of unquoted text stands in its word. */
interface Place {
  readonly isFirst: boolean;
  readonly isLast: boolean;
  readonly assigns: boolean;
  /** The word starts with the `name=` of its assignment. */
  readonly isNamed: boolean;
}

/** A tilde counts at the start of a word, and in an assignment also after the `=` and after each colon. */
function withTildes(text: string, place: Place, scope: Scope): readonly Segment[] {
  const { isFirst, isLast, assigns, isNamed } = place;
  const starts = [isFirst && "^", assigns && ":", isNamed && isFirst && "^\\w+\\+?="].filter(Boolean);
  if (starts.length === 0) return bareSegments(text);
  const tilde = new RegExp(`(?<=${starts.join("|")})(~[\\w.+-]*)(?=[/:]${isLast ? "|$" : ""})`);
  return text
    .replace(/\\\n|(\\.)/gs, "$1")
    .split(tilde)
    .flatMap((run, index) => (index % 2 === 1 ? chunksOf(home(run, scope), "quoted") : bareSegments(run)));
}

function home(tilde: string, scope: Scope): Value {
  const name = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" }[tilde];
  const value = name && itemAt(scope.lookup(name), 0, tilde);
  if (value) return value;
  const directory = tilde === "~" || !name ? scope.homeOf(tilde.slice(1)) : undefined;
  return directory === undefined ? unknown(tilde) : literal(directory);
}

function bareSegments(text: string): readonly Segment[] {
  return (text.match(/\\.?|[^\\]+/gs) ?? []).flatMap((run) => {
    if (run === "\\\n") return [];
    return run.startsWith("\\") ? chunksOf(literal(run.slice(1) || run), "quoted") : chunksOf(literal(run), "bare");
  });
}

/** Double quotes always make a word, unless they hold an empty list such as `"$@"` and nothing else but empty text. */
function quotedSegments(parts: readonly WordPart[], scope: Scope): readonly Segment[] {
  const expanded = parts.map((part) => partSegments(part, true, scope));
  const segments = expanded.flat();
  const hasEmptyList = parts.some(
    (part, index) => expanded[index]?.length === 0 && /^\$(?:@|\{@|\{\w+\[@\])/.test(part.text),
  );
  if (!hasEmptyList) return segments.length > 0 ? segments : chunksOf([], "quoted");
  const isBlank = segments.every((segment) => segment !== "break" && segment.piece.text === "");
  return isBlank && !(segments.length > 0 && scope.goesAsZsh()) ? [] : segments;
}

function partSegments(part: WordPart, quoted: boolean, scope: Scope): readonly Segment[] {
  const inner = (parts: readonly WordPart[]): Segment[] => parts.flatMap((it) => partSegments(it, quoted, scope));
  const around = (open: string, parts: readonly WordPart[], close: string): Segment[] => [
    ...chunksOf(literal(open), quoted ? "quoted" : "bare"),
    ...inner(parts),
    ...chunksOf(literal(close), quoted ? "quoted" : "bare"),
  ];
  const plain = (text: string): readonly Segment[] => (quoted ? chunksOf(literal(text), "quoted") : bareSegments(text));
  switch (part.type) {
    case "Literal":
      return plain(quoted ? part.value : part.text);
    case "SingleQuoted":
      return chunksOf(literal(part.value), "quoted");
    case "AnsiCQuoted": {
      const text = ansiCText(part);
      return chunksOf(text === undefined ? anyWords(part.text) : literal(text.split("\0")[0] ?? ""), "quoted");
    }
    case "DoubleQuoted":
    case "LocaleString":
      return quotedSegments(part.parts, scope);
    case "Glob":
      return part.parts ? around("[", part.parts, "]") : plain(part.text);
    case "BraceExpansion":
      return part.parts ? around("{", part.parts, "}") : plain(part.text);
    case "ExtendedGlob":
      inner(part.parts ?? []);
      return chunksOf(anyWords(part.text), "quoted");
    case "SimpleExpansion":
      return expandParameter(
        { text: part.text, parameter: part.text.slice(1).replaceAll("\\\n", "") },
        quoted,
        operandsIn(scope),
      );
    case "ParameterExpansion":
      return expandParameter(part, quoted, operandsIn(scope));
    case "ArithmeticExpansion":
      expandArithmetic(part.text.startsWith("$[") ? part.text.slice(2, -1) : part.text.slice(3, -2), scope);
      return chunksOf(token(part.text), "quoted");
    case "CommandExpansion":
      if (part.text.startsWith("${")) scope.doubt("unknown", "a substitution runs in the shell itself");
      return chunksOf(
        part.script ? scope.capture(part.script, part.text) : unknown(part.text),
        quoted ? "quoted" : "expanded",
      );
    case "ProcessSubstitution":
      return chunksOf(part.script ? scope.connect(part.script, part.operator) : unknown(part.text), "quoted");
  }
}

const operandsIn = (scope: Scope): Operands => ({
  scope,
  segments: (word, quoted) =>
    quoted ? partsOf(word).flatMap((part) => partSegments(part, true, scope)) : segmentsOf(word, "inner", scope),
  number: (text) => expandArithmetic(text, scope),
});
