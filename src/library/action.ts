import { readCall } from "../analysis/call.js";
import { refusal } from "../analysis/tools.js";
import type { Analyser } from "../gate/judge.js";
import type { ClearResult } from "../gate/keeper.js";
import type { Subject } from "../gate/subject.js";
import { recordOutcome } from "../ledger/outcomes.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { messageOf } from "../model/errors.js";
import { withoutRawKeys } from "./raw-keys.js";
import { PartialOutput } from "./ready-tools.js";
import type { Executor } from "./registry.js";
import type { CallResult, Done, Failed } from "./results.js";

/** A frozen call, bound to the tool that is judged and run for it. */
export interface Action extends Subject {
  readonly executor: Executor;
}

/** Stands in for a tool that the gate does not have. It is never cleared. */
export const missingTool = (known: readonly string[], analyse?: Analyser): Executor => ({
  analyse: analyse ?? (({ tool }) => refusal(`there is no tool "${tool}" (there are: ${known.join(", ")})`)),
  run() {
    throw new Error("there is no such tool");
  },
});

/** Reads a call and finds its tool. A raw key is taken out here, so that no ledger, event or message holds it. */
export function bind(
  given: ToolCall,
  startDir: string,
  find: (name: string) => Executor,
): { call: ToolCall; executor: Executor; analyse: Analyser } {
  const { call, problem } = readCall(given, startDir);
  const executor = find(call.tool);
  if (problem !== undefined) return { call, executor, analyse: () => refusal(problem) };
  const { input, fields } = executor.signs ? withoutRawKeys(call.input) : { input: call.input, fields: [] };
  if (fields.length === 0) return { call, executor, analyse: executor.analyse };
  const why = `a raw private key or seed is among the arguments (${fields.join(", ")}). Name the key by an alias instead`;
  return { call: { ...call, input }, executor, analyse: () => refusal(why) };
}

/** Runs the action if it was cleared, and otherwise says why not. */
export async function finish(action: Action, result: ClearResult, signal: AbortSignal): Promise<CallResult> {
  const { call } = action;
  if (result.status === "denied") return { status: "denied", message: result.message };
  if (result.status === "pending") {
    const { message, request, judged } = result;
    const kept = call.cwd === judged.caller.startDir ? { tool: call.tool, input: call.input } : call;
    return { status: "pending", message, request: { ...request, call: kept } };
  }
  return run(action, result.clearance, signal);
}

export async function run(
  { executor, call, keeper }: Action,
  clearance: Clearance,
  signal: AbortSignal,
): Promise<Done | Failed> {
  try {
    signal.throwIfAborted();
    const output = await executor.run(clearance, signal, (ended) =>
      recordOutcome(keeper.database, clearance.entry, ended),
    );
    return { status: "done", output };
  } catch (error) {
    const message = `${call.tool} failed: ${messageOf(error)}`;
    return { status: "failed", message, ...(error instanceof PartialOutput && { output: error.output }) };
  }
}
