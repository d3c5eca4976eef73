import { parseIfSmall } from "../analysis/shell/syntax/syntax.js";
import { stateDirOf } from "../analysis/site.js";
import { analyseCall, refusal } from "../analysis/tools.js";
import type { Analyser } from "../gate/assess.js";
import { assess, withAnswers } from "../gate/assess.js";
import type { Assessment } from "../gate/assessment.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { LIMITS, type ToolCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import { verdictJson } from "./verdict-json.js";

/** Slices of lines that several threads judge together. Each goes round from its `start`, and takes what is not `taken`. */
export interface Job {
  readonly slices: readonly (readonly string[])[];
  readonly taken: Int32Array;
  readonly start: number;
}

/** The verdicts of each slice that one thread took, under the slice's number. */
export type Share = [slice: number, verdicts: string[]][];

function callOf(line: string): ToolCall {
  if (line.length > LIMITS.callBytes) throw new Error(`it is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`);
  const { command, tool, input, cwd } = JSON.parse(line);
  if (command !== undefined && tool !== undefined) throw new Error("it has both a command and a tool");
  return command === undefined ? { tool, input, cwd } : { tool: "Bash", input: { command }, cwd };
}

/** Parses a short shell line, and lets the other lines of its slice do the same before it goes on. */
const inStages: Analyser = async (call, { site, policy, env, cwd }) => {
  const { command } = call.input;
  const parsed = await (call.tool === "Bash" && typeof command === "string" ? parseIfSmall(command) : undefined);
  return analyseCall(call, { site, policy, env, cwd, parsed });
};

/** Returns how to do a share of a job. The policy and the store are read anew for each job. */
export async function batchJudge(caller: Caller): Promise<(job: Job) => Promise<Share>> {
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  const { database } = keeper;
  return async ({ slices, taken, start }) => {
    const situation = await withAnswers(database, await keeper.situation(caller));
    const judged = async (line: string): Promise<Assessment> => assess(database, situation, callOf(line), inStages);
    const refused = (error: unknown): Promise<Assessment> =>
      assess(database, situation, { tool: "unreadable", input: {} }, () =>
        refusal(`the line cannot be read: ${messageOf(error)}`),
      );
    const share: Share = [];
    for (let turn = 0; turn < slices.length; turn++) {
      const slice = (start + turn) % slices.length;
      if (Atomics.exchange(taken, slice, 1) === 1) continue;
      // Side by side, the lines pass each stage together, while its code is still in the processor's cache.
      const assessments = await Promise.all((slices[slice] ?? []).map((line) => judged(line).catch(refused)));
      share.push([slice, assessments.map(({ verdict }) => verdictJson(verdict))]);
    }
    return share;
  };
}
