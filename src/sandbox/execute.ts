import type { Clearance } from "../model/clearance.js";
import { carryOut, type RunOptions, type RunResult } from "./carry-out.js";
import { orderOf } from "./order.js";

export type { RunOptions, RunResult };

/**
 * Runs a cleared shell call as its verdict says: contained, split or unconfined, after an undo point where one is
 * due. It throws, having run nothing, where the sandbox does not start.
 */
export async function runShell(clearance: Clearance, options: RunOptions): Promise<RunResult> {
  return carryOut(orderOf(clearance), clearance.env, options);
}
