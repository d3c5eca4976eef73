import { deeper, either, type Flow, type Frame, mapStates, succeeds, UNSEEN } from "./frame.js";
import { type State, withEntry, withVariable } from "./state.js";
import { type Call, Step } from "./step.js";
import type { FunctionNode } from "./syntax/syntax.js";
import { anyWords } from "./syntax/value.js";

export function defineFunction(node: FunctionNode, state: State, frame: Frame): Flow {
  const name = node.name.value;
  const exported = state.functions.get(name)?.exported || state.options.includes("allexport");
  frame.trace.spend(state.functions.size / 100);
  const defined = { ...state, functions: withEntry(state.functions, name, { bodies: [node], exported }) };
  // The shell may outlive the line, and calls some functions by itself, so even an uncalled one is judged.
  const step = new Step(defined, frame);
  frame.trace.needsOneShell = true;
  if (!frame.trace.uncalled.has(node)) {
    frame.trace.uncalled.set(node, () => callFunction(node, { name, args: [anyWords("$@")], step }));
  }
  if (/^command_not_found_handler?$/.test(name) || (step.zsh && /^(?:chpwd|TRAP[A-Z]+|zshexit)$/.test(name))) {
    step.doubt("unknown", `the shell calls ${name} by itself`);
  }
  return succeeds(defined);
}

export function callFunction(node: FunctionNode, { name, args, step }: Call): Flow {
  const { state, frame, trace } = step;
  trace.uncalled.set(node, undefined);
  const running = frame.calls.find((call) => call.name === name);
  if (running) {
    trace.add(
      frame.forks > running.forks
        ? { kind: "forbidden", why: `${name} starts copies of itself without end, as a fork bomb does` }
        : { kind: "unknown", why: `${name} calls itself, which is not followed` },
    );
    return either(state);
  }
  const returns: State[] = [];
  const inner = { ...deeper(frame), returns, inFunction: true, calls: [...frame.calls, { name, forks: frame.forks }] };
  const entered = withVariable({ ...state, hidden: new Map() }, "@", { items: args });
  const { ok, failed, output } = frame.follow(node.body, entered, inner);
  const flow = {
    ok: trace.bound([...ok, ...returns]),
    failed: trace.bound([...failed, ...returns]),
    output: returns.length > 0 ? UNSEEN : output,
  };
  return mapStates(flow, (after) =>
    [...after.hidden].reduce(
      (left, [local, outer]) => withVariable(left, local, outer),
      withVariable({ ...after, hidden: state.hidden }, "@", state.variables.get("@")),
    ),
  );
}
