import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Intent } from "../../programs/intent.js";
import { parseScript } from "../../shell/syntax.js";
import { fromWord, likelyValues, literal, textOf, unknown, type Value } from "../../shell/value.js";
import { absolutePath, isDescriptor, touchFiles } from "./files.js";
import { deeper, either, type Flow, type Frame, merge, UNSEEN } from "./frame.js";
import { initialState, type State, withVariable } from "./state.js";
import { Step } from "./step.js";

/** The variable that stands in a script's text for a piece that is known only at run time. */
const HOLE = "RUN_TIME_TEXT";

/** Follows source text in the given shell. */
export function followSource(source: string, state: State, frame: Frame): Flow {
  frame.trace.spend(source.length / 1000);
  const { script, doubts } = parseScript(source);
  for (const why of doubts) frame.trace.add({ kind: "unknown", why });
  return { ...frame.follow(script, state, { ...deeper(frame), quoted: true }), program: undefined };
}

/** Follows a string that is run as code. What is known of a string with holes is judged too, as it may be worse. */
export function followCode(code: Value, command: Command, { state, frame, trace }: Step): Flow {
  const source = textOf(code);
  if (source !== undefined) return followSource(source, state, frame);
  const why = `${command.words[0]} runs text that is known only at run time`;
  trace.add(
    code.some(({ kind }) => kind === "unknown") ? { kind: "unknown", why, command } : { kind: "run", why, command },
  );
  const [likely = code] = likelyValues([code]) ?? [];
  const holes = likely.filter((piece) => piece.kind !== "text");
  if (holes.length < likely.length) {
    const filling = new Set(holes).size === 1 ? holes.slice(0, 1) : unknown("…");
    const text = likely.map((piece) => (piece.kind === "text" ? piece.text : `\${${HOLE}}`)).join("");
    followSource(text, withVariable(state, HOLE, { items: [filling] }), frame);
  }
  return either(state);
}

/** A script file is `run`, as it may change before it starts. One that this line wrote is followed as well. */
export function followFile(file: Word, command: Command, step: Step): Flow {
  const { trace, state, frame } = step;
  const path = absolutePath(file, step.cwd);
  if (path && /^\/dev\/(?:stdin|fd\/0)$/.test(path)) return followInput(command, step);
  if (path && isDescriptor(path)) {
    trace.add({ kind: "unknown", why: `${command.words[0]} runs what another command prints`, command });
    return either(state);
  }
  touchFiles({ kind: "read", path: file }, step.cwd, trace, command);
  trace.add({ kind: "run", why: `runs the script ${file.text}`, command });
  const source = path && trace.written.get(trace.disk.realPath(path));
  const flows = source ? [followSource(source, state, frame)] : [];
  trace.disk.noteOpaque();
  return merge([either(state), ...flows], frame);
}

function followInput(command: Command, step: Step): Flow {
  const { input } = step.frame;
  const inner = new Step(step.state, { ...step.frame, input: { from: "pipe", value: UNSEEN } });
  if (input.file && !input.taken) return followFile(input.file, command, inner);
  const flow = followCode(input.value, command, inner);
  // A command in the script that reads its input takes a bite out of the script itself.
  if (input.from !== "text" || [input, inner.frame.input].some(({ taken }) => taken && taken !== "all")) {
    step.trace.add({ kind: "unknown", why: `${command.words[0]} runs whatever reaches its standard input`, command });
  }
  input.taken = "bytes";
  return flow;
}

/** The shell that a program starts: it gets the directory, and what has been exported. */
export function childShell(args: readonly Word[], { state, frame, trace }: Step): Step {
  const { env } = trace.context;
  const isScrubbed = state.options.includes("scrubbed");
  const variables = new Map(
    [...state.variables]
      .filter(([name, { exported }]) => (exported || Object.hasOwn(env, name)) && !/^(?:IFS|PWD|OLDPWD)$/.test(name))
      .map(([name, { items, array, inherits }]) => {
        const isSure = !isScrubbed && !array;
        const doubtful: Value = [{ kind: "unknown", text: `$${name}`, likely: items[0] }];
        return [name, { items: isSure ? items : [doubtful], exported: true, inherits }];
      }),
  );
  const [name, ...positional] = args.map(fromWord);
  variables.set("0", { items: [name ?? literal("sh")], exported: false, inherits: false });
  variables.set("@", {
    items: args[0]?.kind === "known" || !name ? positional : args.map(fromWord).slice(args.length > 1 ? 1 : 0),
    exported: false,
    inherits: false,
  });
  // Not every shell takes functions from its environment.
  const functions = new Map(
    [...state.functions]
      .filter(([, { exported }]) => exported)
      .map(([key, { bodies }]) => [key, { bodies: [...new Set([...bodies, undefined])], exported: true }]),
  );
  const options = state.options.filter((option) => option === "scrubbed" || option === "unknown-exports");
  return new Step(
    { ...initialState(state.cwd), variables, functions, options },
    { ...frame, loops: [], returns: undefined },
  );
}

/** Follows the script that a shell program is given, and gives what it prints. */
export function followShell(intent: Extract<Intent, { kind: "script" }>, command: Command, step: Step): Value {
  const { source, args, dialect } = intent;
  const { state, frame } = childShell(args, step);
  const shell = new Step(state, { ...frame, zsh: dialect === "zsh" });
  if (source === "stdin") return followInput(command, shell).output;
  return (
    "text" in source ? followCode(fromWord(source.text), command, shell) : followFile(source.file, command, shell)
  ).output;
}
