import { type Binding, bind } from "../assignments.js";
import { either, type Flow } from "../frame.js";
import { type Variable, withEntry, withOption, withVariable } from "../state.js";
import type { Call, Step } from "../step.js";
import { followName } from "../syntax/arithmetic.js";
import { anyWords, concat, isSeveral, literal, textOf, unknown, type Value } from "../syntax/value.js";
import { type Options, readOptions } from "./options.js";

export const DECLARERS: readonly string[] = ["declare", "typeset", "local", "export", "readonly"];

export function dumpVariables(name: string, step: Step): Flow {
  step.trace.add({ kind: "secret", source: "environment", why: `${name} prints every variable, secrets included` });
  return either(step.state);
}

/** `bindings` holds the arguments that the parser already knew to be assignments. */
export function declareVariables({ name, args, step }: Call, bindings?: ReadonlyMap<Value, Binding>): Flow {
  const { flags, operands } = readOptions(args, "", "-+");
  if (flags.has("f") || flags.has("F"))
    return exportFunctions(name === "export" || flags.has("x") ? operands : [], step);
  if (operands.length === 0) return name === "local" ? either(step.state) : dumpVariables(name, step);
  if ((flags.has("n") && name !== "export") || (step.zsh && /[mT]/.test([...flags.keys()].join()))) {
    step.doubt("unknown", `${name} makes one variable stand for another`);
  }
  const { inFunction } = step.frame;
  // Outside a function `local` fails, and assigns nothing.
  const start = name === "local" && !inFunction ? step.state : undefined;
  const isLocal = inFunction && name !== "export" && name !== "readonly" && !flags.has("g");
  for (const operand of operands) {
    const binding = bindings?.get(operand) ?? readBinding(operand, name, step);
    if (!binding) continue;
    if (flags.has("p") || (step.zsh && name !== "export" && binding.items.length === 0)) step.disclose(binding.name);
    if (flags.has("p") && name !== "export" && name !== "readonly") continue;
    if (isLocal) makeLocal(binding.name, step);
    declareOne(binding, name, flags, step);
  }
  return start ? { ...either(step.state), failed: [start, step.state] } : either(step.state);
}

function readBinding(operand: Value, builtin: string, step: Step): Binding | undefined {
  const [first, ...rest] = operand;
  const match = first?.kind === "text" && !isSeveral(operand) ? /^(\w+)(\[.*\])?(\+?)=(.*)$/s.exec(first.text) : null;
  if (!match && builtin === "export" && textOf(operand) === undefined) {
    // `export` takes no subscript, so the harm is in which variable it sets.
    for (const name of step.state.variables.keys())
      if (name !== "@") step.declare(name, { items: [unknown(`$${name}`)] });
    step.state = withOption(step.state, "unknown-exports");
    step.doubtVariables("export sets a variable that is named at run time");
    return undefined;
  }
  const name = followName(match ? literal(`${match[1]}${match[2] ?? ""}`) : operand, step);
  if (name === undefined) return undefined;
  const items = match ? [concat([...literal(match[4] ?? ""), ...rest])] : [];
  return { name, items, shape: match?.[2] ? "element" : "scalar", appends: match?.[3] === "+" };
}

function makeLocal(name: string, step: Step): void {
  const { state } = step;
  if (state.hidden.has(name)) return;
  const outer = state.variables.get(name);
  const local = {
    items: step.hasOption("localvar_inherit") ? [unknown(`$${name}`)] : [],
    exported: outer?.exported,
    attribute: outer?.attribute,
  };
  step.state = withVariable({ ...state, hidden: new Map(state.hidden).set(name, outer) }, name, local);
}

function declareOne(binding: Binding, builtin: string, flags: Options["flags"], step: Step): void {
  const { name, items, shape } = binding;
  const array = flags.has("a") || flags.has("A") || step.state.variables.get(name)?.array;
  const start = items[0]?.[0];
  if (array && shape === "scalar" && start && (start.kind !== "text" || start.text.startsWith("("))) {
    step.doubt("unknown", `${builtin} expands an array's text again, which could hold a command`);
  }
  if (flags.has("g") && (step.state.hidden.has(name) || step.frame.calls.length > 1)) {
    step.doubt("unknown", `${builtin} -g may reach past a local variable`);
  }
  const marks: Partial<Variable> = {
    ...((builtin === "export" || flags.has("x")) && { exported: true }),
    ...(array && { array }),
    ...(flags.has("i") && { attribute: "integer" }),
  };
  if (items.length > 0 || shape !== "scalar") bind(binding, step, marks);
  else step.declare(name, marks);

  // The other options reshape the value, or keep it from a child.
  const isReshaped = [...flags.keys()].some((flag) => !"xraig".includes(flag));
  if (isReshaped) step.declare(name, { items: [array ? anyWords(`$${name}`) : unknown(`$${name}`)] });
  if (!flags.has("i") && (isReshaped || builtin === "readonly" || flags.has("r"))) {
    step.declare(name, { attribute: "fixed" });
  }
}

function exportFunctions(names: readonly Value[], step: Step): Flow {
  const wanted = names.map(textOf);
  const functions = new Map(step.state.functions);
  for (const [name, entry] of functions) {
    if (wanted.includes(name) || wanted.includes(undefined)) functions.set(name, { ...entry, exported: true });
  }
  return either(names.length > 0 ? { ...step.state, functions } : step.state);
}

export function unsetVariables({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args);
  for (const operand of operands) {
    const name = followName(operand, step);
    if (name === undefined) continue;
    const defined = step.state.functions.get(name);
    if (defined && !flags.has("v")) {
      const bodies = [...new Set([...defined.bodies, undefined])];
      step.state = { ...step.state, functions: withEntry(step.state.functions, name, { ...defined, bodies }) };
    }
    if (flags.has("f")) continue;
    const isWhole = textOf(operand) === name;
    // In a function, `unset` may uncover a caller's variable.
    const isSure = isWhole && !flags.has("n") && !step.frame.inFunction && !step.state.variables.get(name)?.attribute;
    if (isSure) step.declare(name, { items: [], inherits: false, exported: false, array: false });
    else step.declare(name, { items: [isWhole ? unknown(`$${name}`) : anyWords(`$${name}`)] });
  }
  return either(step.state);
}
