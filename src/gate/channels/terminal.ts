import { closeSync, openSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { ReadStream } from "node:tty";
import { messageOf, SallyportError } from "../../model/errors.js";
import type { Request } from "../../store/requests.js";
import type { Answer, Prompter } from "./approver.js";
import { questionLines } from "./question.js";

/** The controlling terminal, not standard input, which belongs to the command or the agent. */
const TERMINAL = "/dev/tty";

/** Keys count only once the keyboard has been still for this long, so that the end of a sentence answers nothing. */
const STILL_MS = 300;

const CHOICES = "[o]nce, [s]ession, [a]lways or [r]eject [feedback], then Enter: ";
const alarm = (line: string): string => (process.env.NO_COLOR ? line : `\x1b[1;31m${line}\x1b[0m`);
const CLEAR_LINE = "\r\x1b[K";

// biome-ignore format: a table
const APPROVALS = new Map<string, Answer>([
  ["o", "once"], ["once", "once"], ["y", "once"], ["yes", "once"],
  ["s", "session"], ["session", "session"], ["a", "always"], ["always", "always"],
]);

/** Enter alone rejects. An approval must be the whole line, so "a moment" approves nothing. */
function answerIn(line: string): Answer | undefined {
  const text = line.trim();
  const rejection = /^(?:$|(?:r|reject|n|no)(?:$|[\s:,]+(.*)))/is.exec(text);
  if (!rejection) return APPROVALS.get(text.toLowerCase());
  return rejection[1] ? { reject: rejection[1] } : "reject";
}

/** Reads and drops keys until none has come for a while. Raw mode also frees a line that was typed but not entered. */
async function dropTypedAhead(input: ReadStream, signal: AbortSignal): Promise<"still" | "interrupted"> {
  let typed = "";
  const collect = (keys: Buffer): void => {
    typed += keys.toString();
  };
  input.setRawMode(true).on("data", collect);
  try {
    do {
      typed = "";
      await delay(STILL_MS, undefined, { signal });
      // Timers run before reads, so after a busy spell keys may still be unread.
      await delay(1);
    } while (typed !== "" && !typed.includes("\x03"));
    return typed === "" ? "still" : "interrupted";
  } finally {
    input.off("data", collect).setRawMode(false);
  }
}

async function converse(input: ReadStream, say: (text: string) => void, signal: AbortSignal): Promise<Answer> {
  if ((await dropTypedAhead(input, signal)) === "interrupted") return "reject";
  say(CHOICES);
  for await (const line of createInterface({ input, terminal: false, signal })) {
    const answer = answerIn(line);
    if (answer !== undefined) return answer;
    say(CHOICES);
  }
  throw new Error("the terminal was closed");
}

async function askAtTerminal(device: string, request: Request, signal: AbortSignal): Promise<Answer> {
  const output = openSync(device, "w");
  const say = (text: string): void => void writeSync(output, text);
  let input: ReadStream | undefined;
  try {
    input = new ReadStream(openSync(device, "r"));
    // A terminal that hangs up ends the lines, which is reported below.
    input.on("error", () => undefined);
    say(`\nSallyport: ${questionLines(request, alarm).join("\n")}\n`);
    return await converse(input, say, signal);
  } catch (error) {
    say(`${CLEAR_LINE}The question is withdrawn: ${messageOf(signal.aborted ? signal.reason : error)}.\n`);
    throw error;
  } finally {
    input?.destroy();
    closeSync(output);
  }
}

/** Whether there is a terminal to ask at. */
export function hasTerminal(): boolean {
  try {
    closeSync(openSync(TERMINAL, "r+"));
    return true;
  } catch {
    return false;
  }
}

/** Asks at the controlling terminal, and throws where there is none. `by` names the person for the ledger. */
export function terminalApprover(by: string, device: string = TERMINAL): Prompter {
  if (!hasTerminal()) {
    throw new SallyportError(
      "approver-failed",
      "There is no terminal to ask at. Use another approver, such as the queue.",
    );
  }
  const ask: Prompter = (request, { signal }) => askAtTerminal(device, request, signal);
  return Object.assign(ask, { by });
}
