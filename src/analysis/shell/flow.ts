import { followTraps } from "./builtins/code.js";
import { followTest } from "./builtins/test.js";
import {
  either,
  endsOf,
  type Flow,
  type Frame,
  followEach,
  followInSubshell,
  type Input,
  merge,
  succeeds,
  UNSEEN,
} from "./frame.js";
import { defineFunction } from "./functions.js";
import { followArithmeticFor, followFor, followWhile } from "./loops.js";
import { openStreams, throughStreams } from "./redirections.js";
import { followSimple } from "./simple.js";
import type { State } from "./state.js";
import { Step } from "./step.js";
import { expandArithmetic, expandString } from "./syntax/expand.js";
import type { AndOr, Case, If, Pipeline, Statement, SyntaxNode } from "./syntax/syntax.js";
import { anyWords } from "./syntax/value.js";

const MAX_REMEMBERED = 32;

/** Follows a command from one state, adding its effects to the trace. */
export function follow(node: SyntaxNode, state: State, frame: Frame): Flow {
  if (state.traps.length > 0 && node.type === "Command") followTraps(state, frame);
  const flow = followNode(node, state, frame);
  if (!frame.trace.hasTraps || (node.type !== "Command" && node.type !== "Statement")) return flow;
  for (const after of flow.ok === flow.failed ? flow.ok : [...flow.ok, ...flow.failed]) {
    if (after !== state && after.traps.length > 0) followTraps(after, frame);
  }
  return flow;
}

function followNode(node: SyntaxNode, state: State, frame: Frame): Flow {
  switch (node.type) {
    case "Command":
      return followSimple(node, state, frame);
    case "Script":
    case "CompoundList":
      return followList(node.commands, state, frame);
    case "Statement":
      return node.background ? followJob(node.command, state, frame) : frame.follow(node.command, state, frame);
    case "AndOr":
      return followAndOr(node, state, frame);
    case "Pipeline":
      return followPipeline(node, state, frame);
    case "Subshell":
      return followInSubshell(node.body, state, frame);
    case "BraceGroup":
      return frame.follow(node.body, state, frame);
    case "If":
      return followIf(node, state, frame);
    case "Case":
      return followCase(node, state, frame);
    case "For":
    case "Select":
      return followFor(node, state, frame);
    case "While":
      return followWhile(node, state, frame);
    case "ArithmeticFor":
      return followArithmeticFor(node, state, frame);
    case "Function":
      return defineFunction(node, state, frame);
    default:
      return followInOneStep(node, new Step(state, frame));
  }
}

function followInOneStep(node: SyntaxNode, step: Step): Flow {
  const { frame } = step;
  step.spend(1);
  switch (node.type) {
    case "Redirected": {
      const streams = openStreams(node.redirects, step);
      return throughStreams(
        frame.follow(node.command, step.state, { ...frame, input: streams.input }),
        streams,
        step.state,
        step,
      );
    }
    case "Coproc":
      followJob(node.body, step.state, { ...frame, input: { from: "pipe", value: UNSEEN } });
      if (node.name) step.doubt("unknown", "a named coprocess is not followed");
      step.assignItems("COPROC", [anyWords("$COPROC")]);
      break;
    case "TestCommand":
      followTest(node.expression, step);
      break;
    case "ArithmeticCommand":
      expandArithmetic(node.body, step);
      break;
    default:
      step.doubt("unknown", `${node.type} is syntax that is not followed`);
  }
  return either(step.state);
}

/** `set -e` is never relied on: hosts run a line in ways that turn it off. */
function followList(statements: readonly Statement[], state: State, frame: Frame): Flow {
  const first = statements[0];
  if (first && statements.length === 1) return frame.follow(first, state, frame);
  let flow = succeeds(state);
  let latest: readonly State[] = [state];
  for (const statement of statements) {
    const states = endsOf(flow, frame);
    flow = followEach(statement, states, latest, frame);
    if (states.length > 0) latest = states;
  }
  // Any statement may be the last to run, so only a lone one has a sure output.
  return { ok: flow.ok, failed: flow.failed, output: UNSEEN };
}

function followJob(node: SyntaxNode, state: State, frame: Frame): Flow {
  // A job may be given /dev/null, or race the shell for its input.
  const input: Input = { from: frame.input.from === "outside" ? "outside" : "pipe", value: UNSEEN };
  frame.input.taken = "bytes";
  frame.trace.hasJobs = true;
  frame.trace.alongside(() => followInSubshell(node, state, { ...frame, input, forks: frame.forks + 1 }));
  return succeeds(state, UNSEEN);
}

function followAndOr({ commands, operators }: AndOr, state: State, frame: Frame): Flow {
  let flow = succeeds(state);
  let latest: readonly State[] = [state];
  let { succeeded } = frame;
  commands.forEach((command, index) => {
    const isOr = operators[index - 1] === "||";
    const states = isOr ? flow.failed : flow.ok;

    latest = states.length > 0 ? states : endsOf(flow, frame).length > 0 ? endsOf(flow, frame) : latest;
    if (isOr) succeeded = frame.succeeded;
    else if (frame.dialect === "zsh" && isJump(commands[index - 1])) {
      frame.trace.add({ kind: "unknown", why: "zsh may go on past a break or a continue to what follows &&" });
    }
    const next = followEach(command, states, latest, succeeded === frame.succeeded ? frame : { ...frame, succeeded });
    if (!isOr && command.type === "Command" && next.program)
      succeeded = succeeded.slice(-MAX_REMEMBERED).concat(next.program);
    const ok = frame.trace.bound(isOr ? flow.ok.concat(next.ok) : next.ok);
    flow = { ok, failed: frame.trace.bound(isOr ? next.failed : flow.failed.concat(next.failed)), output: UNSEEN };
  });
  return flow;
}

const isJump = (node: SyntaxNode | undefined): boolean =>
  node?.type === "Command" && /^(?:break|continue)$/.test(node.name?.value ?? "");

function followPipeline({ commands, operators, prefixes }: Pipeline, state: State, frame: Frame): Flow {
  const only = commands.length === 1 ? commands[0] : undefined;
  const flow = only ? frame.follow(only, state, frame) : followStages(commands, operators, state, frame);
  const isNegated = prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
  return isNegated ? { ok: flow.failed, failed: flow.ok, output: flow.output } : flow;
}

function followStages(stages: readonly SyntaxNode[], operators: readonly string[], state: State, frame: Frame): Flow {
  const { trace } = frame;
  const started: { readonly again: () => void; readonly creations: number }[] = [];
  let flow = either(state);
  let { input } = frame;
  stages.forEach((stage, index) => {
    const inner = { ...frame, input, forks: frame.forks + 1 };
    const untouched = { ...input };
    flow = index === stages.length - 1 ? followLastStage(stage, state, inner) : followInSubshell(stage, state, inner);
    started.push({
      again: () => followInSubshell(stage, state, { ...inner, input: untouched }),
      creations: trace.creations,
    });
    input = { from: "pipe", value: operators[index] === "|&" ? UNSEEN : flow.output, isStream: true } satisfies Input;
  });
  // The stages run together, so one may meet a link or a script that a later one makes.
  const { creations } = trace;
  for (const stage of started) if (stage.creations < creations) stage.again();
  return flow;
}

/** zsh and ksh run the last stage in the shell itself, as bash does with `lastpipe`. */
function followLastStage(node: SyntaxNode, state: State, frame: Frame): Flow {
  if (frame.dialect === "bash" && !state.options.includes("lastpipe")) return followInSubshell(node, state, frame);
  const flow = frame.follow(node, state, frame);
  const ends = frame.trace.bound([state, ...endsOf(flow, frame)]);
  return { ok: ends, failed: ends, output: flow.output };
}

function followIf(node: If, state: State, frame: Frame): Flow {
  const flows: Flow[] = [];
  let untaken: readonly State[] = [state];
  for (const { clause, then } of [node, ...node.elif]) {
    const { ok, failed } = followEach(clause, untaken, [state], frame);
    flows.push(followEach(then, ok, failed.length > 0 ? failed : [state], frame));
    untaken = failed;
  }
  flows.push(node.else ? followEach(node.else, untaken, [state], frame) : { ok: untaken, failed: [], output: UNSEEN });
  return { ...merge(flows, frame), output: UNSEEN };
}

/** Patterns are not matched: any branch may be taken, or none. */
function followCase({ word, items }: Case, state: State, frame: Frame): Flow {
  const step = new Step(state, frame);
  expandString(word, "pattern", step);
  const flows = [succeeds(step.state)];
  let fallen: readonly State[] = [];
  for (const { pattern, body, terminator } of items) {
    const before = step.state;
    for (const each of pattern) expandString(each, "pattern", step);
    const flow = followEach(body, frame.trace.bound([before, step.state, ...fallen]), [], frame);
    flows.push(flow, succeeds(step.state));
    if (terminator === ";&" || terminator === ";;&") fallen = frame.trace.bound([...fallen, ...endsOf(flow, frame)]);
  }
  return { ...merge(flows, frame), output: UNSEEN };
}
