import { signalsOwnJobs } from "./builtins/control.js";
import { BUILTINS } from "./builtins/index.js";
import { readOptions } from "./builtins/options.js";
import { plainCommand } from "./commands.js";
import { deeper, either, type Flow, merge, NOWHERE, UNSEEN } from "./frame.js";
import { callFunction } from "./functions.js";
import { locate } from "./identity.js";
import { runProgram } from "./program.js";
import { withOption } from "./state.js";
import { Step } from "./step.js";
import { display, literal, textOf, type Value } from "./syntax/value.js";

/** Words that zsh takes as a prefix to a command, with how many words each takes up. */
const ZSH_PREFIXES: Readonly<Record<string, number>> = { noglob: 1, nocorrect: 1, "-": 1, repeat: 2 };

const PREFIXES: ReadonlySet<string> = new Set(["command", "builtin", "exec", ...Object.keys(ZSH_PREFIXES)]);

/** Runs a function, a builtin or a program, whichever the first word names. */
export function dispatch(argv: readonly Value[], step: Step): Flow {
  const name = textOf(argv[0] ?? []) ?? "";
  const bodies = step.state.functions.get(name)?.bodies;
  if (!bodies) return dispatchPastFunctions(argv, step);
  noteInvocation(argv, step);
  const flows = bodies.map((body) => {
    const own = new Step(step.state, step.frame);
    return body ? callFunction(body, { name, args: argv.slice(1), step: own }) : dispatchPastFunctions(argv, own);
  });
  return merge(flows, step.frame);
}

export function noteInvocation(argv: readonly Value[], step: Step): void {
  step.trace.add({
    kind: "invoke",
    command: plainCommand(
      argv.map((value) => step.wordOf(value)),
      step.frame,
    ),
  });
}

function dispatchPastFunctions(argv: readonly Value[], step: Step): Flow {
  const name = textOf(argv[0] ?? []) ?? "";
  const builtin = BUILTINS.get(name);
  if (name === "kill" && signalsOwnJobs(argv.slice(1), step)) {
    noteInvocation(argv, step);
    return either(step.state);
  }
  if (!builtin && !PREFIXES.has(name)) {
    const output = runProgram(
      argv.map((value) => step.wordOf(value)),
      step,
    );
    return either(step.state, output, step.program);
  }
  noteInvocation(argv, step);
  if (step.frame.dialect === "posix" && isBashOnly(name, argv)) step.needsBash();
  return builtin ? builtin({ name, args: argv.slice(1), step }) : followPrefix(name, argv.slice(1), step);
}

const isBashOnly = (name: string, [, first = []]: readonly Value[]): boolean =>
  /^(?:declare|typeset|let|shopt|source|pushd|popd|mapfile|readarray|builtin)$/.test(name) ||
  (/^(?:printf|read|export|exec)$/.test(name) && /^-(?!r$)/.test(display(first)));

function followPrefix(name: string, args: readonly Value[], outer: Step): Flow {
  const step = new Step(outer.state, deeper(outer.frame));
  const length = ZSH_PREFIXES[name];
  if (length !== undefined) {
    step.doubt("unknown", `${name} is zsh syntax, which is not followed`);
    return args.length >= length ? dispatch(args.slice(length - 1), step) : either(step.state);
  }
  const { flags, operands: argv } = readOptions(args, name === "exec" ? "a" : "");
  if (name === "command" && (flags.has("v") || flags.has("V"))) {
    const sought = flags.size === 1 && flags.has("v") && argv.length === 1 ? display(argv[0] ?? []) : "";
    const path = BUILTINS.has(sought) || step.state.functions.has(sought) ? undefined : locate(sought, step);
    return either(step.state, path === undefined ? UNSEEN : literal(`${path}\n`));
  }
  if (name !== "exec") return argv.length > 0 ? dispatchPastFunctions(argv, step) : either(step.state);

  step.trace.needsOneShell = true;
  if (argv.length === 0) return either(step.state);
  // A program such as busybox goes by the name that it is given.
  if (flags.has("a")) step.doubt("unknown", `${display(argv[0] ?? [])} is started under another name`);
  const state = flags.has("c") ? withOption(step.state, "scrubbed") : step.state;
  const output = runProgram(
    argv.map((value) => step.wordOf(value)),
    new Step(state, step.frame),
  );
  return step.hasOption("execfail") ? either(step.state) : { ...NOWHERE, output };
}
