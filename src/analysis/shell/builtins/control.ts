import { either, type Flow, NOWHERE } from "../frame.js";
import { withOption, withVariable } from "../state.js";
import type { Call, Step } from "../step.js";
import { followArithmetic, followName } from "../syntax/arithmetic.js";
import { anyWords, isSeveral, textOf, token, type Value } from "../syntax/value.js";
import { dumpVariables } from "./declare.js";
import { mayBeOption, readOptions } from "./options.js";

/** `break` and `continue`. In a function, whether they reach the caller's loop depends on the shell. */
export function jump({ name, args, step }: Call): Flow {
  const { loops, calls } = step.frame;
  const count =
    args.length === 0
      ? 1
      : args.length === 1
        ? Number(/^[1-9]\d*$/.exec(textOf(args[0] ?? []) ?? "")?.[0])
        : Number.NaN;
  const isSure = !Number.isNaN(count);
  for (const loop of isSure ? loops.slice(0, count).slice(-1) : loops) {
    if (name === "break" || !isSure) loop.breaks.push(step.state);
    if (name === "continue") loop.continues.push(step.state);
  }
  return isSure && loops.length > 0 && calls.length === 0 ? NOWHERE : either(step.state);
}

/** `exit` and `return`. Given too many words, or outside a function, they may only complain. */
export function leave({ name, args, step }: Call): Flow {
  const { returns } = step.frame;
  step.trace.needsOneShell = true;
  if (step.zsh && args[0]) followArithmetic(args[0], step);
  if (name === "return") returns?.push(step.state);
  const isSure = args.length < 2 && args.every((arg) => arg[0]?.kind === "token" || /^\d+$/.test(textOf(arg) ?? ""));
  return isSure && (name === "exit" || returns) ? NOWHERE : either(step.state);
}

export function shift({ args, step }: Call): Flow {
  const items = step.lookup("@");
  if (step.zsh && args[0]) followArithmetic(args[0], step);
  const count = args.length === 0 ? 1 : Number(/^\d+$/.exec(args.map(textOf).join(" "))?.[0]);
  const open = items.findIndex(isSeveral);
  if (open < 0 && count > items.length) return either(step.state);
  const isLost = Number.isNaN(count) || (open >= 0 && open < count && open < items.length - 1);
  const left = isLost ? [anyWords("$@")] : items.slice(open < 0 ? count : Math.min(open, count));
  return either(withVariable(step.state, "@", { items: left }));
}

const SET_LETTERS: Readonly<Record<string, string>> = {
  a: "allexport",
  f: "noglob",
  x: "xtrace",
  P: "physical",
  k: "keyword",
  B: "braceexpand",
  H: "histexpand",
};
/** Options that change how later words are read, and are followed. */
const FOLLOWED =
  /^(?:allexport|noglob|xtrace|physical|dotglob|nullglob|globstar|nocaseglob|nocasematch|lastpipe|execfail|cdable_vars|localvar_inherit)$/;
/** Options that change nothing that is relied on. */
const IDLE =
  /^(?:[eunvhmbCET]|errexit|nounset|pipefail|noexec|verbose|hashall|monitor|notify|noclobber|errtrace|functrace|posix|vi|emacs|extglob|failglob|inherit_errexit|expand_aliases|checkwinsize|histappend|huponexit|shift_verbose)$/;

function setOption(option: string | undefined, isOn: boolean, step: Step): void {
  step.trace.needsOneShell = true;
  if (option === undefined || !(FOLLOWED.test(option) || IDLE.test(option) || (!isOn && /^hist/.test(option)))) {
    step.doubt("unknown", `the shell option ${option ?? "that is named at run time"} is not followed`);
  } else if (!isOn) step.state = { ...step.state, options: step.state.options.filter((other) => other !== option) };
  else if (FOLLOWED.test(option)) step.state = withOption(step.state, option);
}

export function set({ args, step }: Call): Flow {
  if (args.length === 0) return dumpVariables("set", step);
  let at = 0;
  for (; at < args.length; at++) {
    const text = textOf(args[at] ?? []) ?? "";
    if (mayBeOption(args[at])) setOption(undefined, true, step);
    if (text === "--" || text === "-")
      return either(
        text === "-" && at + 1 === args.length
          ? step.state
          : withVariable(step.state, "@", { items: args.slice(at + 1) }),
      );
    if (!/^[-+]./.test(text)) return either(withVariable(step.state, "@", { items: args.slice(at) }));
    for (const letter of text.slice(1)) {
      const named = letter === "o" ? args[++at] : undefined;
      // In zsh, -f is about start-up files.
      if (letter === "f" && step.zsh) step.state = withOption(step.state, "unknown-globs");
      else if (named || letter !== "o")
        setOption(named ? textOf(named) : (SET_LETTERS[letter] ?? letter), text.startsWith("-"), step);
    }
  }
  return either(step.state);
}

export function setShellOptions({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args);
  if (flags.has("s") || flags.has("u") || mayBeOption(operands[0])) {
    for (const operand of operands) setOption(textOf(operand), flags.has("s"), step);
  }
  return either(step.state);
}

export function calculate({ args, step }: Call): Flow {
  for (const arg of args) followArithmetic(arg, step);
  return either(step.state, []);
}

export function wait({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args, "p");
  const target = flags.get("p");
  const name = target && followName(target, step);
  if (name) step.assign(name, token(`$${name}`));
  if (operands.length > 1 && mayBeOption(operands[0])) step.doubt("run", "a word given to wait could be -p");
  step.trace.needsOneShell = true;
  return either(step.state);
}

/** Whether `kill` reaches only jobs that this line has started, which are no part of the rest of the machine. */
export function signalsOwnJobs(args: readonly Value[], { trace }: Step): boolean {
  const targets = /^-(?:\d+|[A-Z]+)$/.test(textOf(args[0] ?? []) ?? "") ? args.slice(1) : args;
  const isJob = ([piece, extra]: Value): boolean =>
    !extra && (piece?.kind === "token" ? piece.text === "$!" : piece?.kind === "text" && /^%[\d%+]?$/.test(piece.text));
  if (!trace.hasJobs || targets.length === 0 || !targets.every(isJob)) return false;
  trace.needsOneShell = true;
  return true;
}
