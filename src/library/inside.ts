import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { Subject } from "../gate/subject.js";
import type { ParsedCall, ToolCall } from "../model/call.js";
import type { CallReport } from "./call-report.js";
import type { Executor } from "./registry.js";
import type { CallResult } from "./results.js";

/** What an adapter needs of a gate, for tools that an SDK holds. With no executor, the registry's is used. */
export interface Inside<Gate = unknown> {
  readonly keeper: Keeper;
  /** Whether asks are left on the queue. */
  readonly defers: boolean;
  caller(): Caller;
  subject(call: ToolCall, executor: Executor | undefined): Subject;
  perform(call: ToolCall, executor: Executor | undefined, signal: AbortSignal | undefined): Promise<CallResult>;
  report(call: ParsedCall): CallReport;
  narrowed(changes: Pick<Caller, "subagent" | "sandbox">): Gate;
}
