import type { Clearance } from "../model/clearance.js";
import { carryOut, type RunOptions, type RunResult } from "./carry-out.js";
import { type Asker, withAsker } from "./network/waiting.js";
import { orderOf } from "./order.js";

export type { RunOptions, RunResult };

/**
 * Runs a cleared shell call as its verdict says: contained, split or unconfined, after an undo point where one is
 * due. It throws, having run nothing, where the sandbox does not start. With `ask`, a refused connection waits for it.
 */
export async function runShell(clearance: Clearance, options: RunOptions, ask?: Asker): Promise<RunResult> {
  return withAsker(orderOf(clearance), ask, (order) => carryOut(order, clearance.env, options));
}
