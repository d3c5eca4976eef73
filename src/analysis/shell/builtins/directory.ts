import { resolve } from "node:path";
import { known } from "../../../model/word.js";
import { absolutePath } from "../files.js";
import { either, type Flow, succeeds, UNSEEN } from "../frame.js";
import { type State, withVariable } from "../state.js";
import type { Call, Step } from "../step.js";
import { literal, textOf, unknown, type Value } from "../syntax/value.js";
import { readOptions } from "./options.js";

/** Whatever the disk says now, `cd` may fail and leave the shell where it was. */
export function changeDirectory({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args);
  const [operand, extra] = operands;
  const target = !operand ? step.lookup("HOME")[0] : textOf(operand) === "-" ? step.lookup("OLDPWD")[0] : operand;
  const directories =
    extra || !target ? [undefined] : destinations(target, flags.has("P") || step.hasOption("physical"), step);
  return { ok: directories.map((cwd) => movedTo(cwd, step)), failed: [step.state], output: UNSEEN };
}

function destinations(target: Value, physical: boolean, step: Step): (string | undefined)[] {
  const text = textOf(target);
  const path = text === undefined ? undefined : absolutePath(known(text), step.cwd);
  if (text === undefined || path === undefined || (step.zsh && /^[+-]\d+$/.test(text))) return [undefined];
  const { disk } = step.trace;
  const logical = resolve(path);
  const real = physical || path.includes("..") ? disk.realPath(path) : undefined;
  // Bash takes `link/..` by name, and falls back on the disk's reading where that names nothing.
  const found = real === undefined || (!physical && real === disk.realPath(logical)) ? [logical] : [logical, real];
  const searchPath = step.state.variables.get("CDPATH")?.items[0] ?? literal(step.trace.context.env.CDPATH ?? "");
  if (/^\.{0,2}(?:\/|$)/.test(text)) return found;
  const bases = step.hasOption("cdable_vars") ? undefined : textOf(searchPath)?.split(":").filter(Boolean);
  if (!bases) return [...found, undefined];
  const searched = bases.map((base) => resolve(step.cwd ?? "/", base, text));
  return [...found, ...searched.filter((directory) => disk.kindOf(directory) !== "missing")];
}

function movedTo(cwd: string | undefined, step: Step): State {
  const state = { ...(step.state.variables.has("PWD") ? withVariable(step.state, "PWD", undefined) : step.state), cwd };
  // Keeping the way back would keep apart states that are otherwise one, so it is kept only for a line that takes it.
  if (!state.variables.has("OLDPWD") && !step.trace.turnsBack) return state;
  return withVariable(state, "OLDPWD", { items: [step.lookup("PWD")[0] ?? unknown("$OLDPWD")] });
}

export function pushDirectory({ args, step }: Call): Flow {
  const [target, extra] = args;
  const { state } = step;
  if (!target || extra || /^[+-]/.test(textOf(target) ?? "+")) return lost(step);
  const stack = [state.cwd, ...state.stack];
  const ok = destinations(target, step.hasOption("physical"), step).map((cwd) => ({ ...movedTo(cwd, step), stack }));
  return { ok, failed: [state], output: UNSEEN };
}

export function popDirectory({ args, step }: Call): Flow {
  if (args.length > 0) return lost(step);
  const [cwd, ...stack] = step.state.stack;
  // A stack that was joined from several has no known depth.
  if (cwd === undefined && step.state.stack.length > 0) return lost(step);
  const ok = cwd === undefined ? [] : [{ ...movedTo(cwd, step), stack }];
  return { ok, failed: [step.state], output: UNSEEN };
}

const lost = (step: Step): Flow => ({
  ...either(step.state),
  ok: [{ ...movedTo(undefined, step), stack: [undefined] }],
});

export function listDirectories({ args, step }: Call): Flow {
  step.trace.needsOneShell = true;
  return either(args.length > 0 ? { ...step.state, stack: [undefined] } : step.state);
}

export function printDirectory({ args, step }: Call): Flow {
  const flags = args.map(textOf).join(" ");
  if (step.cwd === undefined || !["", "-L", "-P"].includes(flags)) return either(step.state);
  const isPhysical = flags === "-P" || step.hasOption("physical");
  return succeeds(step.state, literal(`${isPhysical ? step.trace.disk.realPath(step.cwd) : step.cwd}\n`));
}
