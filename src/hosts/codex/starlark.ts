export type Literal = string | Literal[];

/** A call whose arguments are read where they are strings, lists of them, sums of those or variables that hold them. */
export interface StarlarkCall {
  readonly name: string;
  readonly positional: readonly (Literal | undefined)[];
  readonly named: ReadonlyMap<string, Literal | undefined>;
  /** It stands in a loop, a branch, a function or an expression, so it may never be made. */
  readonly isConditional: boolean;
  readonly text: string;
}

interface Token {
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** What stands between a bracket and its partner. */
  readonly inside?: readonly Token[];
}

const TOKEN = /#.*|r?(?:"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*')|\w+|\n|\S/g;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  t: "\t",
  r: "\r",
  "\n": "",
  '"': '"',
  "'": "'",
  "\\": "\\",
};
const MAX_DEPTH = 32;

function tokenise(source: string): Token[] {
  const top: Token[] = [];
  const open: { text: string; start: number; inside: Token[] }[] = [];
  const fault = (at: number, problem: string): SyntaxError =>
    new SyntaxError(`line ${source.slice(0, at).split("\n").length}: ${problem}`);
  for (const { 0: text, index: start } of source.matchAll(TOKEN)) {
    const end = start + text.length;
    if (text === '"' || text === "'") throw fault(start, "a string is not closed");
    if (text[0] === "#" || (text === "\n" && open.length > 0)) continue;
    if (Object.hasOwn(CLOSERS, text)) {
      if (open.push({ text, start, inside: [] }) > MAX_DEPTH) throw fault(start, "brackets are nested too deeply");
    } else if (/^[)\]}]$/.test(text)) {
      const group = open.pop();
      if (!group || CLOSERS[group.text] !== text) throw fault(start, `"${text}" closes nothing`);
      (open.at(-1)?.inside ?? top).push({ ...group, end });
    } else (open.at(-1)?.inside ?? top).push({ text, start, end });
  }
  if (open[0]) throw fault(open[0].start, `"${open[0].text}" is not closed`);
  return top;
}

function split(tokens: readonly Token[], separator: string): Token[][] {
  const groups: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === separator) groups.push([]);
    else groups.at(-1)?.push(token);
  }
  return groups.filter((group) => group.length > 0);
}

type Variables = ReadonlyMap<string, Literal | undefined>;

function operandOf([token, ...rest]: readonly Token[], variables: Variables): Literal | undefined {
  if (!token || rest.length > 0) return undefined;
  if (token.text === "[") {
    const items = split(token.inside ?? [], ",").map((item) => literalOf(item, variables));
    return items.every((item) => item !== undefined) ? items : undefined;
  }
  const [, raw, , body] = /^(r?)("""|'''|"|')(.*)\2$/s.exec(token.text) ?? [];
  if (body === undefined) return variables.get(token.text);
  return raw ? body : body.replace(/\\(.)/gs, (found, char: string) => ESCAPES[char] ?? found);
}

function literalOf(tokens: readonly Token[], variables: Variables): Literal | undefined {
  const operands = split(tokens, "+").map((operand) => operandOf(operand, variables));
  if (operands.length > 0 && operands.every((operand) => typeof operand === "string")) return operands.join("");
  return operands.length > 0 && operands.every((operand) => Array.isArray(operand)) ? operands.flat() : undefined;
}

/** Finds every call of the named functions. Nothing is evaluated but literals and plain assignments. */
export function readCalls(source: string, names: readonly string[]): StarlarkCall[] {
  const calls: StarlarkCall[] = [];
  const variables = new Map<string, Literal | undefined>();
  const collect = (tokens: readonly Token[], isConditional: boolean): void => {
    tokens.forEach(({ text: name, start, inside }, index) => {
      const next = tokens[index + 1];
      if (inside) collect(inside, true);
      if (!names.includes(name) || next?.text !== "(") return;
      const positional: (Literal | undefined)[] = [];
      const named = new Map<string, Literal | undefined>();
      for (const argument of split(next.inside ?? [], ",")) {
        if (argument[1]?.text === "=") named.set(argument[0]?.text ?? "", literalOf(argument.slice(2), variables));
        // Unpacked arguments may hold any of them.
        else if (argument[0]?.text === "*") positional.push(undefined, undefined, undefined);
        else positional.push(literalOf(argument, variables));
      }
      calls.push({ name, positional, named, isConditional, text: source.slice(start, next.end).replace(/\s+/g, " ") });
    });
  };
  let isInBlock = false;
  for (const statement of split(tokenise(source), "\n")) {
    const [first, second] = statement;
    if (!first) continue;
    isInBlock &&= first.start > 0 && source[first.start - 1] !== "\n";
    const isPlain = !isInBlock && (statement.length === 2 || second?.text === "=");
    if (second?.text === "=") variables.set(first.text, isPlain ? literalOf(statement.slice(2), variables) : undefined);
    else if (second && "+.[".includes(second.text)) variables.delete(first.text);
    collect(statement, !isPlain);
    isInBlock ||= statement.at(-1)?.text === ":";
  }
  return calls;
}
