import { followName } from "./arithmetic.js";
import { chunksOf, DEFAULT_SEPARATORS, joinSegments, patternOf, type Segment, separatorsIn } from "./fields.js";
import { compilePattern, matches } from "./pattern.js";
import type { Scope } from "./scope.js";
import type { ParameterExpansionPart, ParameterOperation, WordNode } from "./syntax.js";
import {
  anyWords,
  concat,
  holdsStandIn,
  isInherited,
  isNumber,
  isSeveral,
  itemAt,
  literal,
  textOf,
  token,
  unknown,
  type Value,
} from "./value.js";

export type Parameter = Pick<ParameterExpansionPart, "text" | "parameter"> &
  Partial<Pick<ParameterExpansionPart, "prefix" | "index" | "operation">>;

/** How the words inside `${...}` are expanded. */
export interface Operands {
  readonly scope: Scope;
  segments(word: WordNode, quoted: boolean): readonly Segment[];
  /** Follows an arithmetic expression, and gives its value where it is a plain number. */
  number(text: string): number | undefined;
}

type Operation<Type> = Extract<ParameterOperation, { readonly type: Type }>;

const MAX_MATCHED_LENGTH = 512;

export function expandParameter(part: Parameter, quoted: boolean, operands: Operands): readonly Segment[] {
  const { scope } = operands;
  const { parameter: name, operation, prefix, text } = part;
  const spread = [name, part.index?.text].find((it) => it === "@" || it === "*");
  const items = select(part, spread !== undefined, operands);
  const emit = (values: readonly Value[]): readonly Segment[] => segmentsOf(values, spread, quoted, scope);

  scope.spend(items.length / 10);
  const isTotal = operation?.type === "Remove" || (operation?.type === "Default" && /[-+]$/.test(operation.operator));
  if ((operation && !isTotal) || prefix === "!" || (items.length === 0 && !spread && operation?.type !== "Default"))
    scope.mayFail();
  if (prefix === "#") return chunksOf(token(text), "quoted");
  if (prefix === "!") {
    const listsNames = operation?.type === "Names" || (spread !== undefined && name !== spread && !operation);
    if (listsNames) return chunksOf(anyWords(text), "quoted");
    const target = followName(items[0] ?? [], scope);
    if (target === undefined || !/^\w+$/.test(target) || target !== textOf(items[0] ?? [])) {
      scope.doubt("unknown", `${text} names its variable at run time`);
    }
    return expandParameter({ text, parameter: target ?? "", operation }, quoted, operands);
  }
  if (operation?.type === "Default") {
    if (!operation.operator.endsWith("+")) scope.disclose(name);
    return withDefault(part, operation, items, quoted, operands) ?? emit(items);
  }
  scope.disclose(name);
  if (!operation) return emit(items);
  const edit = editor(operation, operands);
  if (spread && operation.type === "Slice") return emit([anyWords(text)]);
  return emit(
    items.map((item) => {
      const before = textOf(item);
      const after =
        before !== undefined && before.length <= MAX_MATCHED_LENGTH && !holdsStandIn(before) ? edit(before) : undefined;
      if (after !== undefined) return literal(after);
      if (isSeveral(item)) return anyWords(text);
      const [only, extra] = item;
      const isStart = operation.type === "Slice" && operation.offset.text === "0";
      return isStart && only?.kind === "token" && !extra ? [{ ...only, text }] : unknown(text);
    }),
  );
}

function select({ parameter: name, index, text }: Parameter, all: boolean, operands: Operands): readonly Value[] {
  const isPositional = /^[1-9]\d*$/.test(name);
  const items = operands.scope.lookup(isPositional || name === "*" ? "@" : name);
  if (all) return items;
  const position = isPositional ? Number(name) - 1 : index ? operands.number(index.text) : 0;
  // zsh counts from 1, and gives a whole array for its bare name.
  const differsInZsh = operands.scope.zsh && !isPositional && (index !== undefined || items.length > 1);
  if (position === undefined || position < 0 || differsInZsh) {
    return [items.every(isNumber) ? token(text) : index ? unknown(text) : anyWords(text)];
  }
  const item = itemAt(items, position, text);
  return item ? [item] : [];
}

function segmentsOf(items: readonly Value[], spread: string | undefined, quoted: boolean, scope: Scope): Segment[] {
  if (spread === "*" && quoted) {
    const separator = separatorsIn(scope)?.slice(0, 1);
    const glue = separator === undefined ? unknown("$IFS") : literal(separator);
    const joined = concat(items.flatMap((item, index) => (index > 0 ? [...glue, ...item] : item)));
    return chunksOf(items.some(isSeveral) ? unknown("$*") : joined, "quoted");
  }
  // What joins the items of a list, and which of them comes first, may then not be what it seems.
  const isUnclear = separatorsIn(scope) !== DEFAULT_SEPARATORS || items.some(isSeveral);
  if (!quoted && items.length > 1 && isUnclear) return chunksOf(anyWords(`$${spread}`), "quoted");
  return items.flatMap((item, index): Segment[] => [
    ...(index > 0 ? ["break" as const] : []),
    ...parameterChunks(item, quoted, scope),
  ]);
}

function parameterChunks(value: Value, quoted: boolean, scope: Scope): readonly Segment[] {
  if (quoted) return chunksOf(value, "quoted");
  // zsh neither splits nor globs a parameter. For what is unknown of it, splitting stands for that too.
  const hasOwnSeparators = separatorsIn(scope) !== DEFAULT_SEPARATORS;
  const mayDiffer = value.some(
    ({ kind, text }) => kind === "text" && text && (hasOwnSeparators || /[\s*?[]/.test(text)),
  );
  return chunksOf(value, mayDiffer && scope.goesAsZsh() ? "quoted" : "expanded");
}

/** `undefined` where the variable's own value stands. The operand is followed even where it is not used. */
function withDefault(
  { parameter: name, text }: Parameter,
  { operator, operand }: Operation<"Default">,
  items: readonly Value[],
  quoted: boolean,
  { scope, segments }: Operands,
): readonly Segment[] | undefined {
  const other = segments(operand, quoted).map(
    (it): Segment =>
      it !== "break" && it.quoting === "bare" && !(/[\s*?[]/.test(it.piece.text) && scope.goesAsZsh())
        ? { ...it, quoting: "expanded" }
        : it,
  );
  const pieces = items.flat();
  const isFilled = items.length > 1 || pieces.some(({ kind, text }) => kind === "text" && text);
  const isOpen = !isFilled && pieces.some(({ kind }) => kind !== "text");
  const isSet = isFilled || (items.length > 0 && !operator.startsWith(":"));
  if (operator.endsWith("?")) return undefined;
  const inherited = isInherited(pieces);
  // A temp directory that the environment does not name is taken to be unset.
  if (isOpen && !(name === "TMPDIR" && inherited)) {
    const likely = joinSegments(other);
    if (isNumber(pieces) && isNumber(likely) && operator.endsWith("-")) return undefined;
    const value: Value = [
      { kind: "unknown", text, likely, inherited: inherited && isNumber(likely), several: items.some(isSeveral) },
    ];
    if (operator.endsWith("=")) scope.assign(name, value);
    return chunksOf(value, quoted ? "quoted" : "expanded");
  }
  if (operator.endsWith("+")) return isSet ? other : [];
  if (isSet && !isOpen) return undefined;
  if (!operator.endsWith("=")) return other;
  scope.assign(name, joinSegments(other));
  return parameterChunks(joinSegments(other), quoted, scope);
}

/** Follows an operation's words, and gives what it does to a known string. */
function editor(operation: ParameterOperation, operands: Operands): (text: string) => string | undefined {
  const { scope, segments, number } = operands;
  switch (operation.type) {
    case "Remove": {
      const pattern = patternOf(segments(operation.operand, false));
      return (text) => (pattern === undefined ? undefined : remove(text, pattern, operation.operator));
    }
    case "Replace": {
      const pattern = patternOf(segments(operation.pattern, false));
      const replacement = textOf(joinSegments(segments(operation.replacement, false)));
      const isPlain =
        pattern && !/[*?[\\]|^[#%]/.test(pattern) && !/[&\\'"~]/.test(operation.replacement.text + replacement);
      if (!isPlain || replacement === undefined || scope.hasOption("nocasematch")) return () => undefined;
      if (operation.operator === "//") return (text) => text.replaceAll(pattern, () => replacement);
      return (text) => (operation.operator === "/" ? text.replace(pattern, () => replacement) : undefined);
    }
    case "Slice": {
      if (scope.zsh && /^[A-Za-z&]/.test(operation.offset.text))
        scope.doubt("unknown", "a zsh modifier is not followed");
      const from = number(operation.offset.text) ?? -1;
      const length = operation.length ? (number(operation.length.text) ?? -1) : MAX_MATCHED_LENGTH;
      return (text) => (from < 0 || length < 0 || /[^ -~]/.test(text) ? undefined : text.slice(from, from + length));
    }
    case "CaseModification": {
      if (operation.operand) segments(operation.operand, false);
      const count = operation.operator.length === 1 ? 1 : MAX_MATCHED_LENGTH;
      const change = (text: string): string =>
        operation.operator[0] === "^" ? text.toUpperCase() : text.toLowerCase();
      return (text) => (operation.operand?.text ? undefined : change(text.slice(0, count)) + text.slice(count));
    }
    case "Transform":
      if (!/^[QEAKakUuL]$/.test(operation.operand.text))
        scope.doubt("unknown", "a variable is expanded as a prompt, which runs what it holds");
      return () => undefined;
    default:
      return () => undefined;
  }
}

function remove(text: string, source: string, operator: Operation<"Remove">["operator"]): string | undefined {
  if (source.includes("(") || source.length > 64) return undefined;
  const pattern = compilePattern(source);
  for (let step = 0; step <= text.length; step++) {
    const length = operator.length === 1 ? step : text.length - step;
    const cut = operator[0] === "#" ? length : text.length - length;
    const [head, tail] = [text.slice(0, cut), text.slice(cut)];
    if (matches(pattern, operator[0] === "#" ? head : tail)) return operator[0] === "#" ? tail : head;
  }
  return text;
}
