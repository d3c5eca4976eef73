import { expandWord } from "../../shell/expand.js";
import type { Assignment, SimpleCommand } from "../../shell/syntax.js";
import { concat, isSeveral, likelyValues, literal, pathsIn, textOf, unknown, type Value } from "../../shell/value.js";
import { type Binding, bind, expandAssignment } from "./assignments.js";
import { DECLARERS, declareVariables } from "./builtins/declare.js";
import { asksIfEmpty } from "./builtins/test.js";
import { dispatch, noteInvocation } from "./dispatch.js";
import { either, type Flow, type Frame, mapStates, succeeds, UNSEEN } from "./frame.js";
import { noteRequest } from "./gate.js";
import { openStreams, throughStreams } from "./redirections.js";
import { joinVariables, type State, withVariable } from "./state.js";
import { Step } from "./step.js";

/** After these, as after a function, `sh` keeps the assignments that stood before the command and bash does not. */
const SPECIAL_BUILTINS = /^(?:[.:]|source|eval|exec|export|readonly|declare|typeset|local|set|shift|trap|unset|times)$/;

export function followSimple(node: SimpleCommand, state: State, frame: Frame): Flow {
  const step = new Step(state, frame);
  step.spend(1 + node.suffix.length / 20);
  const bindings = new Map<Value, Binding>();
  const argv = expandArguments(node, bindings, step);
  const assignments = node.prefix.filter((item): item is Assignment => item.type === "Assignment");
  if (argv.length === 0) return followBare(node, assignments, step);

  const streams = openStreams(node.redirects, step);
  const before = step.state;
  for (const assignment of assignments) bind(expandAssignment(assignment, step), step, { exported: true });
  if (assignments.length === 0 && noteRequest(node, argv, step)) return either(before);

  const inner = streams.input === frame.input ? frame : { ...frame, input: streams.input };
  const name = textOf(argv[0] ?? []) ?? "";
  const likely = likelyValues(argv);
  // A search may find nothing, and then its paths are no words at all.
  const found = argv.filter((value) => !(pathsIn(value) && isSeveral(value)));
  for (const other of [likely ?? [], found.length < argv.length ? found : []]) {
    if (other.length > 0) dispatch(other, new Step(step.state, { ...inner, input: { ...inner.input } }));
  }
  // Whatever `exec` opens stays open for the rest of the shell.
  if (/^(?:exec|command|builtin)$/.test(name) && node.redirects.length > 0)
    Object.assign(frame.input, { taken: "bytes", isStream: false });
  const flow =
    bindings.size > 0 && DECLARERS.includes(name) && !state.functions.has(name)
      ? declareBindings(name, argv, bindings, new Step(step.state, inner))
      : dispatch(argv, new Step(step.state, inner));
  const mayKeep = SPECIAL_BUILTINS.test(name) || state.functions.has(name);
  const ended =
    assignments.length > 0 ? mapStates(flow, (after) => restore(assignments, before, after, mayKeep)) : flow;
  return throughStreams(ended, streams, before, step);
}

function expandArguments(node: SimpleCommand, bindings: Map<Value, Binding>, step: Step): Value[] {
  step.isDiscreet = asksIfEmpty(node) && !step.state.functions.has(node.name?.text ?? "");
  const argv = [...(node.name ? [node.name] : []), ...node.args].flatMap((arg) => {
    if (arg.type === "Word") return expandWord(arg, step);
    const binding = expandAssignment(arg, step);
    const hasBraces = arg.value.type === "Word" && arg.value.parts?.some((part) => part.type === "BraceExpansion");
    const [item = []] =
      hasBraces || binding.shape !== "scalar" ? [unknown(arg.text.slice(arg.name.length + 1))] : binding.items;
    const value = concat([...literal(`${arg.name}${arg.append ? "+" : ""}=`), ...item]);
    bindings.set(value, hasBraces ? { ...binding, items: [item] } : binding);
    return [value];
  });
  step.isDiscreet = false;
  return argv;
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

/** With no command word, assignments last, and are made before the redirections. */
function followBare(node: SimpleCommand, assignments: readonly Assignment[], step: Step): Flow {
  const before = step.state;
  for (const assignment of assignments) bind(expandAssignment(assignment, step), step);
  const streams = openStreams(node.redirects, step);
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
