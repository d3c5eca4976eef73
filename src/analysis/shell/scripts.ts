import { resolve } from "node:path";
import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Intent } from "../../programs/intent.js";
import type { AnalysisContext } from "../context.js";
import { absolutePath, isDescriptor, touchFiles } from "./files.js";
import { deeper, either, type Flow, type Frame, merge, UNSEEN } from "./frame.js";
import type { Variable } from "./state.js";
import { initialState, type State, withVariable } from "./state.js";
import { Step } from "./step.js";
import { parseScript } from "./syntax/syntax.js";
import { fromWord, isSeveral, likelyValues, literal, single, textOf, unknown, type Value } from "./syntax/value.js";

/** The variable that stands in a script's text for a piece that is known only at run time. */
const HOLE = "RUN_TIME_TEXT";

/** Follows source text in the given shell. */
export function followSource(source: string, state: State, frame: Frame): Flow {
  frame.trace.spend(source.length / 1000);
  const { script, doubts, needsBash } = parseScript(source);
  if (needsBash) new Step(state, frame).needsBash();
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
  if (path && /^\/dev\/(?:stdin|fd\/0)$/.test(resolve(path))) return followInput(command, step);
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

/** The shell that a program starts: it gets the directory, and what has been exported. `args` starts at `$0`. */
export function childShell(args: readonly Word[], dialect: Frame["dialect"], { state, frame, trace }: Step): Step {
  const [name = literal("sh"), ...positional] = args.map(fromWord);
  const variables = new Map(inheritedVariables(state, trace.context))
    .set("0", { items: [single(name)] })
    .set("@", { items: isSeveral(name) ? [name, ...positional] : positional });
  // Not every shell takes functions from its environment.
  const functions = [...state.functions]
    .filter(([, { exported }]) => exported)
    .map(([key, entry]) => [key, { ...entry, bodies: [...new Set([...entry.bodies, undefined])] }] as const);
  const options = state.options.filter((option) => option === "scrubbed" || option === "unknown-exports");
  return new Step(
    { ...initialState(state.cwd), variables, functions: new Map(functions), options },
    { ...frame, dialect, loops: [], returns: undefined, inFunction: false },
  );
}

function inheritedVariables(state: State, { env }: AnalysisContext): [string, Variable][] {
  return [...state.variables]
    .filter(([name, { exported }]) => (exported || Object.hasOwn(env, name)) && !/^(?:IFS|PWD|OLDPWD)$/.test(name))
    .map(([name, { items, array, inherits, exported }]) => {
      const mayBeDropped = array || exported === "maybe" || state.options.includes("scrubbed");
      const doubtful: Value = [{ kind: "unknown", text: `$${name}`, likely: items[0] }];
      return [name, { items: mayBeDropped ? [doubtful] : items, exported: true, inherits }];
    });
}

/** The dialect of a shell, going by its name or by a script's first line. */
export const dialectOf = (name: string): Frame["dialect"] =>
  /\bzsh\b/.test(name) ? "zsh" : /\bbash\b/.test(name) ? "bash" : "posix";

/** Follows the script that a shell program is given, and gives what it prints. */
export function followShell(intent: Extract<Intent, { kind: "script" }>, command: Command, step: Step): Value {
  const { source, args, dialect } = intent;
  const shell = childShell(args, dialect === "zsh" ? dialect : dialectOf(command.words[0] ?? ""), step);
  if (source === "stdin") return followInput(command, shell).output;
  if ("text" in source) return followCode(fromWord(source.text), command, shell).output;
  return followFile(source.file, command, shell).output;
}
