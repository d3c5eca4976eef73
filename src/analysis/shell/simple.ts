import { type Binding, bind, expandAssignment } from "./assignments.js";
import { DECLARERS, declareVariables } from "./builtins/declare.js";
import { asksIfEmpty } from "./builtins/test.js";
import { dispatch, noteInvocation } from "./dispatch.js";
import { either, type Flow, type Frame, mapStates, succeeds, UNSEEN } from "./frame.js";
import { noteRequest } from "./gate.js";
import { openStreams, throughStreams } from "./redirections.js";
import { expandSettings, exportsSettings } from "./settings-words.js";
import { joinVariables, type State, withVariable } from "./state.js";
import { Step } from "./step.js";
import { expandBraces } from "./syntax/braces.js";
import { expandWord } from "./syntax/expand.js";
import type { Assignment, SimpleCommand, WordNode } from "./syntax/syntax.js";
import { concat, isSeveral, likelyValues, literal, pathsIn, textOf, unknown, type Value } from "./syntax/value.js";

/** After these, as after a function, `sh` keeps the assignments that stood before the command and bash does not. */
const SPECIAL_BUILTINS = /^(?:[.:]|source|eval|exec|export|readonly|declare|typeset|local|set|shift|trap|unset|times)$/;

const isAssignment = (item: SimpleCommand["prefix"][number]): item is Assignment => item.type === "Assignment";

export function followSimple(node: SimpleCommand, state: State, frame: Frame): Flow {
  const step = new Step(state, frame);
  step.spend(1 + node.suffix.length / 20);
  const bindings = new Map<Value, Binding>();
  const argv = expandArguments(node, bindings, step);
  const assignments = node.prefix.filter(isAssignment);
  if (argv.length === 0) return followBare(node, assignments, step);

  const { redirects } = node;
  const streams = openStreams(redirects, step);
  const before = step.state;
  for (const assignment of assignments) bind(expandAssignment(assignment, step), step, { exported: true });
  streams.mayFail ||= step.mayHaveFailed;
  if (noteRequest(node, argv, step)) return either(before);

  const outer = step.altered === undefined ? frame : { ...frame, altered: step.altered };
  const inner = streams.input === frame.input ? outer : { ...outer, input: streams.input };
  const name = textOf(argv[0] ?? []) ?? "";
  for (const other of otherReadings(argv))
    dispatch(other, new Step(step.state, { ...inner, input: { ...inner.input } }));
  // Whatever `exec` opens stays open for the rest of the shell.
  if (redirects.length > 0 && /^(?:exec|command|builtin)$/.test(name))
    Object.assign(frame.input, { taken: "bytes", isStream: false });
  const flow =
    bindings.size > 0 && DECLARERS.includes(name) && !state.functions.has(name)
      ? declareBindings(name, argv, bindings, new Step(step.state, inner))
      : dispatch(argv, new Step(step.state, inner));
  if (assignments.length === 0) return throughStreams(flow, streams, before, step);
  const mayKeep = SPECIAL_BUILTINS.test(name) || state.functions.has(name);
  const ended = mapStates(flow, (after) => restore(assignments, before, after, mayKeep));
  return throughStreams(ended, streams, before, step);
}

/** A search may find nothing, and a file that the line was to make may not be there for a glob. */
const mayVanish = (value: Value): boolean =>
  value[0]?.kind === "text" ? value[0].mayVanish === true : pathsIn(value) !== undefined && isSeveral(value);

const isSettled = (value: Value): boolean => value.length === 1 && value[0]?.kind === "text" && !value[0].mayVanish;

/** What the words come to if defaults are taken, or if some vanish. Either may be worse than not knowing. */
function otherReadings(argv: readonly Value[]): (readonly Value[])[] {
  if (argv.every(isSettled)) return [];
  const readings = [likelyValues(argv) ?? [], argv.some(mayVanish) ? argv.filter((value) => !mayVanish(value)) : []];
  return readings.filter((words) => words.length > 0);
}

function expandArguments(node: SimpleCommand, bindings: Map<Value, Binding>, step: Step): Value[] {
  step.isDiscreet = asksIfEmpty(node) && !step.state.functions.has(node.name?.text ?? "");
  const argv: Value[] = [];
  const expand = (arg: SimpleCommand["args"][number]): void => {
    if (arg.type === "Assignment") argv.push(assignmentWord(arg, bindings, step));
    else if (exportsSettings(node, arg, step)) argv.push(...settingsWords(node, arg, step));
    else for (const value of expandWord(arg, step)) argv.push(value);
  };
  if (node.name) expand(node.name);
  node.args.forEach(expand);
  step.isDiscreet = false;
  return argv;
}

/** `env` is followed without its settings. A stray word among them would run, as one in a sourced file does. */
function settingsWords(node: SimpleCommand, word: WordNode, step: Step): readonly Value[] {
  const values = expandSettings(node, word, step);
  if (node.name?.text !== "env") return values;
  step.doubtVariables("env sets variables that are named at run time");
  step.altered = "a variable that is named at run time is set";
  return [];
}

/** The `a=b` of `export a=b` is neither split nor globbed. Its word is noted in `bindings` with all that it holds. */
function assignmentWord(arg: Assignment, bindings: Map<Value, Binding>, step: Step): Value {
  const expanded = expandAssignment(arg, step);
  const unseen = unknown(arg.text.slice(arg.name.length + 1));
  const hasBraces =
    arg.value.type === "Word" && arg.text.includes("{") && expandBraces(arg.value)?.join(" ") !== arg.value.text;
  const binding = hasBraces ? { ...expanded, items: [unseen] } : expanded;
  const shown = binding.shape === "scalar" ? (binding.items[0] ?? []) : unseen;
  const value = concat([...literal(`${arg.name}${arg.append ? "+" : ""}=`), ...shown]);
  bindings.set(value, binding);
  return value;
}

function declareBindings(
  name: string,
  argv: readonly Value[],
  bindings: ReadonlyMap<Value, Binding>,
  step: Step,
): Flow {
  noteInvocation(argv, step);
  if (name === "declare" || name === "typeset") step.needsBash();
  return declareVariables({ name, args: argv.slice(1), step }, bindings);
}

/** With no command word, assignments last. Bash makes them before the redirections, and zsh after. */
function followBare(node: SimpleCommand, assignments: readonly Assignment[], step: Step): Flow {
  const before = step.state;
  const early = node.redirects.length > 0 && step.goesAsZsh() ? openStreams(node.redirects, step) : undefined;
  for (const assignment of assignments) bind(expandAssignment(assignment, step), step);
  const streams = early ?? openStreams(node.redirects, step);
  const mayFail =
    step.hasSubstituted || streams.mayFail || assignments.some(({ name }) => before.variables.get(name)?.attribute);
  return throughStreams(mayFail ? either(step.state) : succeeds(step.state, UNSEEN), streams, before, step);
}

function restore(assignments: readonly Assignment[], before: State, after: State, mayKeep: boolean): State {
  return assignments.reduce((state, { name }) => {
    const outer = before.variables.get(name);
    return withVariable(state, name, mayKeep ? joinVariables(name, outer, after.variables.get(name)) : outer);
  }, after);
}
