import { LIMITS } from "../../model/call.js";
import type { Analysis, Effect } from "../../model/effect.js";
import { messageOf, SallyportError } from "../../model/errors.js";
import { shellQuote } from "../../model/text.js";
import type { AnalysisContext } from "../context.js";
import { effectsOfRequest } from "../requests.js";
import { follow } from "./flow.js";
import { type Flow, type Frame, UNSEEN } from "./frame.js";
import { Splitter } from "./parts.js";
import { initialState, NONE } from "./state.js";
import type { Script } from "./syntax/syntax.js";
import { parseScript, tooDeep } from "./syntax/syntax.js";
import { Trace } from "./trace.js";

/** What a shell command would do. It never throws, and never gives an empty list of effects. */
export function analyseShell(command: string, context: AnalysisContext): Analysis {
  try {
    return analyseLine(command, context, 0);
  } catch (error) {
    // What was not reached could be anything, the floor included, so the line is refused and not put to a person.
    const cause = error instanceof RangeError ? tooDeep() : error;
    const why =
      cause instanceof SallyportError ? cause.message : `the command could not be analysed: ${messageOf(cause)}`;
    return { script: command, effects: [{ kind: "forbidden", why: `${why}. Split it up, or put it in a file` }] };
  }
}

function analyseLine(source: string, context: AnalysisContext, rewrites: number): Analysis {
  const { script, doubts } = parseScript(source);
  const trace = new Trace(context, source, "bash");
  const walk = followLine(script, trace);
  if (trace.requests.size > 0) return analyseRequests(trace, rewrites);
  const asZsh = trace.dependsOnShell ? followLine(script, new Trace(context, source, "zsh")) : undefined;
  const parts = doubts.length === 0 && (!asZsh || asZsh.parts) ? walk.parts : undefined;
  const found = asZsh ? walk.effects.concat(asZsh.effects) : walk.effects;
  if (parts && found.length > 0) return { script: source, effects: found, parts };
  const effects = doubts
    .map((why): Effect => ({ kind: "unknown", why }))
    .concat(trace.part === undefined ? found : found.map(({ part, ...effect }) => effect));
  return { script: source, effects: effects.length > 0 ? effects : [{ kind: "none" }] };
}

function followWhole(script: Script, trace: Trace, followPart: Frame["follow"]): Flow {
  const { site, env, cwd } = trace.context;
  return follow(script, initialState(cwd), {
    trace,
    follow: followPart,
    input: { from: "outside", value: UNSEEN },
    dialect: site.platform === "darwin" || env.SHELL?.endsWith("zsh") ? "zsh" : "bash",
    depth: 0,
    loops: NONE,
    calls: NONE,
    forks: 0,
    succeeded: NONE,
  });
}

/** Where a command may leave the shell that runs it. Undefined stands for a directory that is not known. */
export function directoriesAfter(command: string, context: AnalysisContext): (string | undefined)[] {
  try {
    const { ok, failed } = followWhole(parseScript(command).script, new Trace(context, command, "bash"), follow);
    return [...ok, ...failed].map(({ cwd }) => cwd);
  } catch {
    return [undefined];
  }
}

function followLine(script: Script, trace: Trace): Analysis {
  const splitter = new Splitter(script, trace);
  followWhole(script, trace, splitter.watching(follow));
  trace.finish();
  return { effects: trace.effects, parts: splitter.parts() };
}

/** Puts X in place of each `sallyport run -- X`, and judges that line together with what was asked for. */
function analyseRequests({ source, requests, context }: Trace, rewrites: number): Analysis {
  if (rewrites >= LIMITS.depth) throw tooDeep();
  let rewritten = source;
  for (const [start, { end, script }] of [...requests].sort(([a], [b]) => b - a)) {
    const isWholeLine = source.slice(start, end) === source.trim();
    rewritten =
      rewritten.slice(0, start) + (isWholeLine ? script : `bash -c ${shellQuote(script)}`) + rewritten.slice(end);
  }
  const analysis = analyseLine(rewritten, context, rewrites + 1);
  const asked = [...requests.values()].flatMap(({ rules }) => rules.flatMap((rule) => effectsOfRequest(rule, context)));
  return { ...analysis, effects: [...analysis.effects, ...asked] };
}
