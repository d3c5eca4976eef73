import type { Command } from "../../../model/effect.js";
import { known } from "../../../model/word.js";
import { plainCommand } from "../commands.js";
import { either, endsOf, type Flow, type Frame, mapStates } from "../frame.js";
import { followCode, followFile } from "../scripts.js";
import { joinVariables, type State, sameState, sameTrap, withVariable } from "../state.js";
import { type Call, Step } from "../step.js";
import { concat, literal, textOf, type Value } from "../syntax/value.js";
import { readOptions } from "./options.js";

const commandOf = ({ name, args, step }: Call): Command =>
  plainCommand([known(name), ...args.map((value) => step.wordOf(value))], step.frame);

const withoutDashes = (args: readonly Value[]): readonly Value[] =>
  textOf(args[0] ?? []) === "--" ? args.slice(1) : args;

export function evaluate(call: Call): Flow {
  const code = concat(withoutDashes(call.args).flatMap((arg, index) => [...literal(index > 0 ? " " : ""), ...arg]));
  return followCode(code, commandOf(call), call.step);
}

export function source(call: Call): Flow {
  const [file, ...args] = withoutDashes(call.args);
  const { state, frame, trace } = call.step;
  if (!file) return either(state);
  trace.needsOneShell = true;
  const returns: State[] = [];
  const entered = args.length > 0 ? withVariable(state, "@", { items: args }) : state;
  const flow = followFile(call.step.wordOf(file), commandOf(call), new Step(entered, { ...frame, returns }));
  const ends = trace.bound([...endsOf(flow, frame), ...returns]);
  return mapStates({ ...flow, ok: ends, failed: ends }, (after) =>
    args.length > 0
      ? withVariable(after, "@", joinVariables("@", state.variables.get("@"), after.variables.get("@")))
      : after,
  );
}

export function setTrap({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args);
  const [script, ...signals] = operands;
  step.trace.needsOneShell = true;
  if (flags.size > 0 || !script || /^-?$/.test(textOf(script) ?? "?")) return either(step.state);
  const trap = { script, atExit: signals.every((signal) => /^(?:EXIT|0)$/i.test(textOf(signal) ?? "")) };
  const { traps } = step.state;
  step.trace.hasTraps = true;
  return either(traps.some((other) => sameTrap(trap, other)) ? step.state : { ...step.state, traps: [...traps, trap] });
}

/** A handler may run after any command, so it is followed from each state that the shell comes to. */
export function followTraps(state: State, frame: Frame): void {
  if (frame.trace.trapped.has(state)) return;
  frame.trace.trapped.add(state);
  const quiet = { ...state, traps: [] };
  for (const { script, atExit } of state.traps) {
    frame.trace.alongside(() => {
      const step = new Step(quiet, { ...frame, loops: [], returns: [] });
      const flow = followCode(script, plainCommand([known("trap")], frame), step);
      if (!atExit && endsOf(flow, frame).some((after) => !sameState({ ...after, traps: [] }, quiet))) {
        step.doubt("unknown", "a trap changes the shell at a moment that cannot be told");
      }
    });
  }
}

export function defineAlias(call: Call): Flow {
  const { step } = call;
  for (const [first, ...rest] of call.args) {
    if (first?.kind === "text" && !first.text.includes("=") && rest.length === 0) continue;
    step.doubt("unknown", "an alias changes what later words mean");
    if (first?.kind !== "text") continue;
    followCode(concat([...literal(first.text.slice(first.text.indexOf("=") + 1)), ...rest]), commandOf(call), step);
  }
  return either(step.state);
}
