import { LIMITS } from "../../model/call.js";
import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { State } from "./state.js";
import { NONE } from "./state.js";
import { type SyntaxNode, tooDeep } from "./syntax/syntax.js";
import { eitherValue, unknown, type Value } from "./syntax/value.js";
import type { Trace } from "./trace.js";

export const UNSEEN: Value = unknown("(output)");

/** A command's standard input. */
export interface Input {
  /** `text` is a here-document or a here-string. */
  readonly from: "outside" | "text" | "file" | "pipe";
  readonly value: Value;
  readonly file?: Word;
  /** It is surely a pipe or a plain file, and no device, so `rg` searches it and not the directory. */
  isStream?: boolean;
  /** What earlier commands may have taken of it: `all` or nothing, some `lines`, or any number of `bytes`. */
  taken?: "all" | "lines" | "bytes";
}

/** How a command may end: the states in which it succeeds, those in which it fails, and what it prints. */
export interface Flow {
  readonly ok: readonly State[];
  readonly failed: readonly State[];
  readonly output: Value;
  /** The program that has surely succeeded wherever this is `ok`. */
  readonly program?: Command;
}

export interface Loop {
  readonly breaks: State[];
  readonly continues: State[];
}

/** What surrounds a command, as against the `State` that commands change. */
export interface Frame {
  readonly trace: Trace;
  /** Follows any command. It is handed down so that the modules for each construct need not import one another. */
  readonly follow: (node: SyntaxNode, state: State, frame: Frame) => Flow;
  readonly input: Input;
  /** `zsh` may be zsh or bash; `posix` may be bash, or a shell that has none of its extensions. */
  readonly dialect: "bash" | "zsh" | "posix";
  readonly depth: number;
  /** Innermost first. */
  readonly loops: readonly Loop[];
  /** Where `return` leads, inside a function or a sourced file. */
  readonly returns?: State[];
  /** The running functions, each with the number of `forks` at its call. */
  readonly calls: readonly { readonly name: string; readonly forks: number }[];
  /** The shell that runs this is inside a function. A shell that a function starts is not. */
  readonly inFunction?: boolean;
  /** How many pipelines and background jobs enclose this. */
  readonly forks: number;
  /** The text is not the line's own: it came from a string or a file. */
  readonly quoted?: boolean;
  /** The programs that must have succeeded for this to run, as `git stash` in `git stash && git reset --hard`. */
  readonly succeeded: readonly Command[];
  readonly altered?: string;
  readonly runner?: Command;
}

export function either(state: State, output: Value = UNSEEN, program?: Command): Flow {
  const states = [state];
  return { ok: states, failed: states, output, program };
}

export const succeeds = (state: State, output: Value = NONE): Flow => ({ ok: [state], failed: NONE, output });

export const NOWHERE: Flow = { ok: [], failed: [], output: UNSEEN };

export const endsOf = ({ ok, failed }: Flow, { trace }: Frame): readonly State[] =>
  ok === failed ? ok : trace.bound([...ok, ...failed]);

/** A flow that stands for any of `flows`. */
export function merge(flows: readonly Flow[], { trace }: Frame): Flow {
  if (flows.length < 2) return flows[0] ?? NOWHERE;
  return {
    ok: trace.bound(flows.flatMap((flow) => flow.ok)),
    failed: trace.bound(flows.flatMap((flow) => flow.failed)),
    output: flows.map((flow) => flow.output).reduce((a, b) => eitherValue(a, b, "(output)")),
  };
}

export const mapStates = (flow: Flow, change: (state: State) => State): Flow => {
  const ok = flow.ok.map(change);
  return { ok, failed: flow.ok === flow.failed ? ok : flow.failed.map(change), output: flow.output };
};

/**
 * Follows a node from each of `states`. Code that no state reaches is still followed, from `otherwise`, and leads
 * nowhere: a rule must meet a command even in a branch that looks dead.
 */
export function followEach(
  node: SyntaxNode,
  states: readonly State[],
  otherwise: readonly State[],
  frame: Frame,
): Flow {
  const only = states.length === 1 ? states[0] : undefined;
  if (only) return frame.follow(node, only, frame);
  const flows = (states.length > 0 ? states : otherwise).map((state) => frame.follow(node, state, frame));
  return states.length > 0 ? merge(flows, frame) : NOWHERE;
}

export function deeper(frame: Frame): Frame {
  if (frame.depth >= LIMITS.depth) throw tooDeep();
  return { ...frame, depth: frame.depth + 1 };
}

/** Nothing that a subshell changes comes back, and no jump leaves it. */
export function followInSubshell(node: SyntaxNode, state: State, frame: Frame): Flow {
  const canJump = frame.loops.length > 0 || frame.returns;
  const inner = canJump
    ? { ...frame, loops: frame.loops.map(() => ({ breaks: [], continues: [] })), returns: frame.returns && [] }
    : frame;
  return either(state, frame.follow(node, state, inner).output);
}
