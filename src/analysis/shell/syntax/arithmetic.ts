import type { Scope } from "./scope.js";
import { eitherValue, textOf, token, type Value } from "./value.js";

const MAX_INDIRECTION = 8;
const NAME = /(?<![\w#@])[A-Za-z_]\w*/g;
const ASSIGNS = /^\s*(?:\[.*?\])?\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)/;

/**
 * Follows an arithmetic expression whose substitutions are done. Bash evaluates each variable's value as an
 * expression in turn, and runs any substitution that it meets in a subscript, so data can be code here.
 */
export function followArithmetic(expression: Value, scope: Scope, depth = 0): void {
  for (const piece of expression) {
    const isRemote = (piece.kind === "unknown" && piece.inherited) || (piece.kind === "token" && piece.hasLetters);
    if (isRemote) scope.doubt("run", `arithmetic evaluates ${piece.text}`);
    else if (piece.kind === "unknown" || piece.kind === "paths") {
      scope.doubt("unknown", `arithmetic evaluates ${piece.text}, which could hold a command`);
    }
  }
  const text = expression.map((piece) => (piece.kind === "text" ? piece.text.replaceAll('"', "") : "0")).join("");
  const spellsName = expression.some(
    (piece, index) =>
      piece.kind !== "text" && /[A-Za-z_]\w*"*$/.test(textOf(expression.slice(index - 1, index))?.slice(-80) ?? ""),
  );
  if (spellsName || /[$`]/.test(text) || depth > MAX_INDIRECTION) {
    scope.doubt("unknown", "arithmetic evaluates text that could hold a command");
    return;
  }
  for (const { 0: name, index } of text.matchAll(NAME)) {
    scope.spend(0.1);
    const after = text.slice(index + name.length, index + name.length + 80);
    const before = text.slice(Math.max(0, index - 80), index);
    const overwrites = /^\s*=(?!=)/.test(after);
    const items = scope.lookup(name);
    if (!overwrites) {
      scope.disclose(name);
      for (const item of items) followArithmetic(item, scope, depth + 1);
    }
    if (!ASSIGNS.test(after) && !/(?:\+\+|--)\s*$/.test(before)) continue;
    // An assignment behind `&&`, `||` or `?` may not happen.
    const number = token(`$${name}`);
    const isSure = depth === 0 && !/&&|\|\||\?|[/%[]/.test(text);
    scope.assign(name, isSure ? number : eitherValue(items[0] ?? number, number, `$${name}`));
  }
}

/** Follows a variable's name as `read`, `unset` or `test -v` take it, and gives it without its subscript. */
export function followName(name: Value, scope: Scope): string | undefined {
  const [first, extra] = name;
  if (extra || (first && first.kind !== "text")) {
    scope.doubt("unknown", "a variable's name is known only at run time, and could hold a command");
    return undefined;
  }
  const [, base = "", subscript] = /^([^[]*)(?:\[(.*))?$/s.exec(first?.text ?? "") ?? [];
  if (subscript !== undefined) followArithmetic([{ kind: "text", text: subscript }], scope);
  return base;
}
