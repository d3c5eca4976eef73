import { messageOf } from "../../model/errors.js";
import type { Database } from "../../store/database.js";
import type { Request } from "../../store/requests.js";
import { MAX_TIMER_MS } from "../../store/watch.js";
import type { Settlement } from "../keeper.js";
import { type Prompter, readAnswer } from "./approver.js";

export const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;

export const CANCELLED = "the call was cancelled";

/** A question that ended with no person's answer. */
export const unanswered = (why: string): Settlement => ({ answer: "reject", why, by: "nobody", person: false });

export const timedOut = (timeoutMs: number): string =>
  `the question timed out: nobody answered within ${timeoutMs / 1000} s`;

export interface Question {
  readonly request: Request;
  readonly prompter: Prompter;
  readonly signal: AbortSignal | undefined;
  readonly timeoutMs: number;
  /** Whether the call has stopped asking, through a grant or an answer from elsewhere. */
  isMoot(): Promise<boolean>;
}

async function prompted(prompter: Prompter, request: Request, signal: AbortSignal): Promise<Settlement> {
  const person = { by: prompter.by ?? "approver", person: true };
  try {
    // A copy, so that what is saved is what was shown.
    const answer = readAnswer(await prompter(structuredClone(request), { signal }));
    if (answer === undefined) return unanswered("the approver's answer was not once, session, always or reject");
    if (answer !== "reject" && typeof answer === "string") return { ...person, answer };
    const said = answer === "reject" || answer.reject === "" ? "" : `, and said: ${answer.reject}`;
    return { ...person, answer: "reject", why: `a person rejected it${said}` };
  } catch (error) {
    return unanswered(`the approver failed: ${messageOf(error)}`);
  }
}

/** Waits for whatever ends a question first, and then takes the prompt away. It never rejects. */
export function awaitAnswer(database: Database, question: Question): Promise<Settlement | "moot"> {
  const { request, prompter, signal, timeoutMs, isMoot } = question;
  if (signal?.aborted) return Promise.resolve(unanswered(CANCELLED));
  return new Promise((resolve) => {
    const prompt = new AbortController();
    const end = (ending: Settlement | "moot"): void => {
      clearTimeout(timer);
      unsubscribe();
      signal?.removeEventListener("abort", cancel);
      resolve(ending);
    };
    const withdraw = (why: string, ending: Settlement | "moot" = unanswered(why)): void => {
      end(ending);
      prompt.abort(new Error(why));
    };
    const cancel = (): void => withdraw(CANCELLED);
    const look = (): void => {
      isMoot().then(
        (moot) => moot && withdraw("it was settled elsewhere", "moot"),
        (error) => withdraw(messageOf(error)),
      );
    };
    const timer = setTimeout(() => withdraw(timedOut(timeoutMs)), Math.min(timeoutMs, MAX_TIMER_MS));
    const unsubscribe = database.subscribe(look);
    signal?.addEventListener("abort", cancel);
    prompted(prompter, request, prompt.signal).then(end);
  });
}
