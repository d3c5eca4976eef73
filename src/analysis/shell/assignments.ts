import type { Variable } from "./state.js";
import type { Step } from "./step.js";
import { followArithmetic } from "./syntax/arithmetic.js";
import { expandArithmetic, expandString, expandWord } from "./syntax/expand.js";
import type { Assignment } from "./syntax/syntax.js";
import { anyWords, concat, itemAt, type Value } from "./syntax/value.js";

/** An assignment whose words are expanded. */
export interface Binding {
  readonly name: string;
  readonly items: readonly Value[];
  /** An `element` is one item of an array, at a place that is not followed. */
  readonly shape: "scalar" | "list" | "element";
  readonly appends: boolean;
}

export function expandAssignment({ name, value, index, append = false }: Assignment, step: Step): Binding {
  if (index) expandArithmetic(index.text, step);
  if (value.type === "Word") {
    return {
      name,
      items: [expandString(value, "assignment", step)],
      shape: index ? "element" : "scalar",
      appends: append,
    };
  }
  const keyed = value.elements.filter((element) => /^\[.*\]\+?=/s.test(element.text));
  // The key of `[key]=item` is expanded, and then evaluated.
  for (const element of keyed) {
    const [first, ...rest] = expandString(element, "assignment", step);
    const end = first?.kind === "text" ? first.text.lastIndexOf("]=") : -1;
    followArithmetic(
      first && end >= 0 ? [{ kind: "text", text: first.text.slice(0, end) }] : [...(first ? [first] : []), ...rest],
      step,
    );
  }
  const items = value.elements.flatMap((element) =>
    keyed.includes(element) ? [] : expandWord(element, step, "inner"),
  );
  return { name, items, shape: keyed.length > 0 ? "element" : "list", appends: append };
}

export function bind({ name, items, shape, appends }: Binding, step: Step, marks: Partial<Variable> = {}): void {
  const before = step.lookup(name);
  if (appends || shape === "element") step.disclose(name);
  step.spend(before.length / 100);
  if (shape === "scalar") {
    const start = appends ? (itemAt(before, 0, `$${name}`) ?? []) : [];
    const rest = step.state.variables.get(name)?.array ? before.slice(1) : [];
    step.assignItems(name, [concat([...start, ...(items[0] ?? [])]), ...rest], marks);
    return;
  }
  // An array that the line has not set is empty: the environment cannot hold one.
  const kept = appends && (step.state.variables.has(name) || Object.hasOwn(step.trace.context.env, name)) ? before : [];
  step.assignItems(name, [...kept, ...items], { ...marks, array: true });
  if (shape === "element") step.declare(name, { items: [anyWords(`\${${name}[@]}`)] });
}
