import { stateDirOf } from "../analysis/site.js";
import { refusal } from "../analysis/tools.js";
import { assess, withAnswers } from "../gate/assess.js";
import type { Assessment } from "../gate/assessment.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { LIMITS, type ToolCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import { verdictJson } from "./verdict-json.js";

/** Lines that several threads judge together. Each takes the next slice that `taken` has not counted yet. */
export interface Job {
  readonly lines: readonly string[];
  readonly taken: Int32Array;
}

/** The verdicts of each slice that one thread took, under the slice's number. */
export type Share = [slice: number, verdicts: string][];

const SLICE_LINES = 50;

function callOf(line: string): ToolCall {
  if (line.length > LIMITS.callBytes) throw new Error(`it is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`);
  const { command, tool, input, cwd } = JSON.parse(line);
  if (command !== undefined && tool !== undefined) throw new Error("it has both a command and a tool");
  return command === undefined ? { tool, input, cwd } : { tool: "Bash", input: { command }, cwd };
}

/** Returns how to do a share of a job. The policy and the store are read anew for each job. */
export async function batchJudge(caller: Caller): Promise<(job: Job) => Promise<Share>> {
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  const { database } = keeper;
  return async ({ lines, taken }) => {
    const situation = await withAnswers(database, await keeper.situation(caller));
    const judged = async (line: string): Promise<Assessment> => assess(database, situation, callOf(line));
    const refused = (error: unknown): Promise<Assessment> =>
      assess(database, situation, { tool: "unreadable", input: {} }, () =>
        refusal(`the line cannot be read: ${messageOf(error)}`),
      );
    const share: Share = [];
    for (let slice = Atomics.add(taken, 0, 1); slice * SLICE_LINES < lines.length; slice = Atomics.add(taken, 0, 1)) {
      const verdicts: string[] = [];
      for (const line of lines.slice(slice * SLICE_LINES, (slice + 1) * SLICE_LINES)) {
        verdicts.push(verdictJson((await judged(line).catch(refused)).verdict));
      }
      share.push([slice, verdicts.join("\n")]);
    }
    return share;
  };
}
