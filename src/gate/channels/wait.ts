import { messageOf } from "../../model/errors.js";
import { grantsMark } from "../../store/grants.js";
import { absenceKey, membershipOf } from "../../store/membership.js";
import { getRecord } from "../../store/records.js";
import { isWaiting, type Request } from "../../store/requests.js";
import { watchFor, withDeadline } from "../../store/watch.js";
import type { Keeper } from "../keeper.js";
import { CANCELLED } from "../messages.js";
import { type Prompter, readAnswer } from "./approver.js";
import { type Reply, type Route, rejectedBy, unanswered } from "./channel.js";
import { wakeCourier } from "./courier.js";

export interface Wait {
  /** The first request of the asking. */
  readonly request: Request;
  readonly route: Route;
  readonly signal: AbortSignal | undefined;
  /** When the question was first put, and how long a person has from then. */
  readonly since: number;
  readonly timeoutMs: number;
  /** Whether the question has been settled by a grant, a tier or a deny. */
  isMoot(): Promise<boolean>;
}

async function prompted(prompter: Prompter, request: Request, signal: AbortSignal): Promise<Reply> {
  const by = prompter.by ?? "approver";
  try {
    // A copy, so that what is saved is what was shown.
    const answer = readAnswer(await prompter(structuredClone(request), { signal }));
    if (answer === undefined)
      return unanswered("failed", "the approver's answer was not once, session, always or reject");
    if (typeof answer === "object") return rejectedBy(by, answer.reject);
    return answer === "reject" ? rejectedBy(by) : { answer, by, person: true };
  } catch (error) {
    return unanswered("failed", `the approver failed: ${messageOf(error)}`);
  }
}

/** On a joined machine: the refusal where an attempt to reach the team, made since the question, has failed. */
async function teamAbsence({ database, stateDir }: Keeper, since: number): Promise<Reply | undefined> {
  if (!(await membershipOf(database))) return undefined;
  await wakeCourier(stateDir);
  const absence = await getRecord(database, absenceKey);
  if (!absence || absence.time < since) return undefined;
  return unanswered("failed", `it needs the team's approval, but ${absence.why}`, "team away");
}

/** Watches the store until the question is settled there, or cannot be. */
async function watchQueue(keeper: Keeper, wait: Wait, until: AbortSignal): Promise<Reply | "settled"> {
  const { request, route, signal, since, timeoutMs, isMoot } = wait;
  const { database } = keeper;
  const leftMs = (): number => since + timeoutMs - Date.now();
  const timedOut = `the question timed out: nobody answered within ${timeoutMs / 1000} s`;
  let judgedUnder: string | undefined;

  async function look(): Promise<Reply | "settled" | undefined> {
    if (!(await isWaiting(database, request.asking))) return leftMs() > 0 ? "settled" : undefined;
    // Many calls may wait in the inbox at once, so those are judged again only when a grant has changed.
    const mark = route.to === "prompt" ? undefined : await grantsMark(database);
    if ((mark === undefined || mark !== judgedUnder) && (await isMoot())) return "settled";
    judgedUnder = mark;
    return teamAbsence(keeper, since);
  }

  const stop = signal ? AbortSignal.any([signal, until]) : until;
  const found = await withDeadline(Math.max(0, leftMs()), stop, (deadline) => watchFor(database, deadline, look));
  if (found) return found;
  return signal?.aborted
    ? unanswered("cancelled", CANCELLED, "cancellation")
    : unanswered("timed-out", timedOut, "time-out");
}

/**
 * Waits for whatever ends a question first, and then takes any prompt away. Undefined where it was settled in the
 * store, as by an answer in the inbox: the call is then judged again, so that what is cleared is what is true by then.
 */
export async function awaitReply(keeper: Keeper, wait: Wait): Promise<Reply | undefined> {
  const { request, route, signal } = wait;
  const [watch, prompt] = [new AbortController(), new AbortController()];
  const withdraw = (why: string): void => {
    if (!watch.signal.aborted) prompt.abort(new Error(why));
  };
  const watched = watchQueue(keeper, wait, watch.signal).then(
    (found) => {
      withdraw(found === "settled" ? "it was settled elsewhere" : "why" in found ? found.why : found.by);
      return found === "settled" ? undefined : found;
    },
    (error) => {
      withdraw(messageOf(error));
      throw error;
    },
  );
  if (route.to !== "prompt" || signal?.aborted) return watched;
  const answered = prompted(route.prompter, request, prompt.signal).then((reply) => {
    if (prompt.signal.aborted) return watched;
    watch.abort();
    return reply;
  });
  return Promise.race([watched, answered]);
}
