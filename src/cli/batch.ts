import type { Readable } from "node:stream";
import { stateDirOf } from "../analysis/site.js";
import { refusal } from "../analysis/tools.js";
import { judge, withAnswers } from "../gate/judge.js";
import type { JudgedCall } from "../gate/judged-call.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller, Situation } from "../gate/situation.js";
import { LIMITS, type ToolCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import type { Sql } from "../store/database.js";
import { print } from "./terminal.js";
import { verdictJson } from "./verdict-json.js";

/** Lines that arrive with no pause between them share one look at the policy and the disk, up to this many. */
const MAX_SHARING = 10_000;
const PAUSE_MS = 100;

/** The lines of a stream as they arrive, and whether the next has already begun. An overlong one is not kept whole. */
async function* arrivals(input: Readable): AsyncGenerator<{ lines: string[]; more: boolean }> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of input) {
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [rest.length > LIMITS.callBytes ? rest : rest + first, ...others];
    rest = lines.pop() ?? "";
    yield { lines, more: rest !== "" };
  }
  yield { lines: [rest], more: false };
}

function callOf(line: string): ToolCall {
  if (line.length > LIMITS.callBytes) throw new Error(`it is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`);
  const { command, tool, input, cwd } = JSON.parse(line);
  if (command !== undefined && tool !== undefined) throw new Error("it has both a command and a tool");
  return command === undefined ? { tool, input, cwd } : { tool: "Bash", input: { command }, cwd };
}

async function judgeLine(sql: Sql, situation: Situation, line: string): Promise<JudgedCall> {
  try {
    return await judge(sql, situation, callOf(line));
  } catch (error) {
    const refused = refusal(`the line cannot be read: ${messageOf(error)}`);
    return await judge(sql, situation, { tool: "unreadable", input: {} }, () => refused);
  }
}

/** Prints a verdict for each line of standard input, in order. */
export async function checkBatch(given: Caller): Promise<void> {
  const caller = { ...given, env: { ...given.env } };
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  let situation: Situation | undefined;
  let sharing = 0;
  let waitingSince = 0;
  for await (const { lines, more } of arrivals(process.stdin)) {
    if (sharing > MAX_SHARING || Date.now() - waitingSince > PAUSE_MS) [situation, sharing] = [undefined, 0];
    const verdicts: string[] = [];
    for (const line of lines.filter((each) => each.trim() !== "")) {
      situation ??= await withAnswers(keeper.database, await keeper.situation(caller));
      verdicts.push(verdictJson(await judgeLine(keeper.database, situation, line)));
    }
    if (verdicts.length > 0) await print(verdicts.join("\n"));
    sharing += lines.length;
    // A writer that has sent only whole lines may be waiting for their verdicts, and then change something.
    waitingSince = more ? Date.now() : 0;
  }
}
