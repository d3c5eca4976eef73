import { known, type TreeFilter, type Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import type { Invocation } from "../invocation.js";
import { mayBeOption, splits, textOf, unknownWord } from "../words.js";
import type { Addition } from "./addition.js";
import { eitherFilter, type FindAction, parseFindExpression } from "./find-expression.js";

/** In a directory that is not known, a relative path could be anything. */
const withoutDirectory = (word: Word, index: number): Word =>
  index === 0 || /^(?:[-/]|\{\}$)/.test(word.text) ? word : unknownWord(word.text);

function intentsOfAction(
  { name, values, filter, after }: FindAction,
  roots: readonly Word[],
  allTestsHold: boolean,
): Intent[] {
  const exec = (argv: readonly Word[]): Intent => ({
    kind: "exec",
    argv,
    feed: { placeholder: "{}", from: { kind: "paths", roots, filter } },
  });
  if (name === "-delete") {
    const isSelective = filter.include || filter.maxDepth !== undefined || (allTestsHold && after === "-empty");
    if (isSelective) return [exec(["rm", "-d", "--", "{}"].map(known))];
    return roots.map((path) => ({ kind: "delete", path, recursive: true }));
  }
  if (name === "-exec" || name === "-ok") return [exec(values)];
  if (name.endsWith("dir")) {
    return [
      { kind: "run", why: `find ${name} runs a command in each file's directory` },
      exec(values.map(withoutDirectory)),
    ];
  }
  return name.startsWith("-f") && values[0] ? [{ kind: "write", path: values[0] }] : [];
}

export function readFind(call: Invocation): Addition {
  const words = call.argv.slice(1);
  const firstRoot = words.findIndex((word) => !/^-(?:[HLPEXdsx]+|O\d|-)$/.test(word.text));
  const rest = firstRoot < 0 ? [] : words.slice(firstRoot);
  const start = rest.findIndex((word) => /^(?:-.|[(!]$)/.test(textOf(word) ?? ""));
  const named = start < 0 ? rest : rest.slice(0, start);
  const roots = named.length > 0 ? named : [known(".")];
  const expression = parseFindExpression(rest.slice(named.length));
  const followsLinks = words.some(({ text }) => /^-(?:[HPEXdsx]*L[A-Za-z]*|follow)$/.test(text));
  const limits = { maxDepth: expression.maxDepth, followsLinks };
  const actions = expression.actions.map((action) => ({ ...action, filter: { ...action.filter, ...limits } }));
  const allTestsHold = words.every(({ text }) => !/^(?:!|-not|-o|-or|,)$/.test(text));
  const intents = [
    ...roots.map((path): Intent => ({ kind: "list", path, recursive: true })),
    ...actions.flatMap((action) => intentsOfAction(action, roots, allTestsHold)),
  ];
  if (expression.unread !== undefined)
    return { intents, doubt: `has a word that is not understood (${expression.unread})` };
  const hidden = named.find(mayBeOption) ?? words.find(splits);
  if (hidden) return { intents, doubt: `has a word that could be any action (${hidden.text})` };
  // Inside a command, a word that turned out to be `;` would let the words after it start another action.
  const mayEndEarly = ({ values }: FindAction): boolean =>
    values.some(
      (word, index) =>
        word.kind === "unknown" && values.slice(index + 1).some(({ text }) => /^-(?:exec|ok|delete|f)/.test(text)),
    );
  if (actions.some(mayEndEarly)) return { intents, doubt: "has a command whose end is known only at run time" };
  if (!actions.every(({ name }) => name === "-print" || name === "-print0")) return { intents };
  const filter = { ...actions.map((action): TreeFilter => action.filter).reduce(eitherFilter), ...limits };
  return { intents, output: { kind: "paths", roots, filter } };
}
