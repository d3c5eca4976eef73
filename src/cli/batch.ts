import type { Readable } from "node:stream";
import { stateDirOf } from "../analysis/site.js";
import { refusal } from "../analysis/tools.js";
import { judge, withAnswers } from "../gate/judge.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { LIMITS, type ToolCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import { print } from "./terminal.js";
import { verdictJson } from "./verdict-json.js";

/** The lines of a stream, in the groups in which they arrive. An overlong line is not kept whole. */
async function* arrivals(input: Readable): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of input) {
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [rest.length > LIMITS.callBytes ? rest : rest + first, ...others];
    rest = lines.pop() ?? "";
    yield lines;
  }
  yield [rest];
}

function callOf(line: string): ToolCall {
  if (line.length > LIMITS.callBytes) throw new Error(`it is over the limit of ${LIMITS.callBytes / 2 ** 20} MB`);
  const { command, tool, input, cwd } = JSON.parse(line);
  if (command !== undefined && tool !== undefined) throw new Error("it has both a command and a tool");
  return command === undefined ? { tool, input, cwd } : { tool: "Bash", input: { command }, cwd };
}

/** Prints a verdict for each line of standard input, in order. The policy and the store are read anew for each group. */
export async function checkBatch(given: Caller): Promise<void> {
  const caller = { ...given, env: { ...given.env } };
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  const { database } = keeper;
  for await (const arrived of arrivals(process.stdin)) {
    const lines = arrived.filter((line) => line.trim() !== "");
    if (lines.length === 0) continue;
    const situation = await withAnswers(database, await keeper.situation(caller));
    const verdicts: string[] = [];
    for (const line of lines) {
      try {
        verdicts.push(verdictJson((await judge(database, situation, callOf(line))).verdict));
      } catch (error) {
        const refused = refusal(`the line cannot be read: ${messageOf(error)}`);
        verdicts.push(
          verdictJson((await judge(database, situation, { tool: "unreadable", input: {} }, () => refused)).verdict),
        );
      }
    }
    await print(verdicts.join("\n"));
  }
}
