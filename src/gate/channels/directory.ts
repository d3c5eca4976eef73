import { accessSync, constants, mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, SallyportError, systemCode } from "../../model/errors.js";
import { redactData } from "../../model/redact.js";
import { replaceFile } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { isWithin } from "../../platform/paths.js";
import type { Request } from "../../store/requests.js";
import { type Answer, type Prompter, readAnswer } from "./approver.js";

const POLL_MS = 50;

/** Empty until the file is there, and between its creation and its first write. */
function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8").trim();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return "";
    throw error;
  }
}

function answerIn(text: string): Answer {
  const feedback = /^reject[\s:]+(.+)$/is.exec(text)?.[1];
  const answer = feedback === undefined ? readAnswer(text.toLowerCase()) : { reject: feedback };
  if (answer === undefined) throw new Error("the answer file must hold once, session, always or reject");
  return answer;
}

async function askByFile(directory: string, request: Request, signal: AbortSignal): Promise<Answer> {
  // The name is new each time, so no answer can be left ready for a question, or be used for a second one.
  const stem = join(directory, `${request.fingerprint}-${randomId()}`);
  const [requestFile, answerFile] = [`${stem}.request.json`, `${stem}.answer`];
  try {
    const shown = { ...request, call: redactData(request.call), answerFile };
    replaceFile(requestFile, `${JSON.stringify(shown, null, 2)}\n`);
    for (;;) {
      await delay(POLL_MS, undefined, { signal });
      const text = textOf(answerFile);
      if (text !== "") return answerIn(text);
      if (textOf(requestFile) === "") throw new Error("the request file was removed");
    }
  } finally {
    for (const file of [requestFile, answerFile]) rmSync(file, { force: true });
  }
}

/** Asks through files. The directory must lie in `stateDir`, since only there is every agent's write denied. */
export function directoryApprover(name: string, stateDir: string): Prompter {
  const directory = resolve(stateDir, name);
  const demandInside = (path: string): void => {
    if (!isWithin(path, stateDir)) throw new Error(`an agent could write answers there. Use one inside ${stateDir}`);
  };
  try {
    demandInside(directory);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    demandInside(realpathSync(directory));
    accessSync(directory, constants.R_OK | constants.W_OK);
  } catch (error) {
    throw new SallyportError("approver-failed", `Cannot ask through ${directory}: ${messageOf(error)}.`);
  }
  const ask: Prompter = (request, { signal }) => askByFile(directory, request, signal);
  return Object.assign(ask, { by: "answer file" });
}
