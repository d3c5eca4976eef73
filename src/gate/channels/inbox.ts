import type { Sql } from "../../store/database.js";
import { listGrants } from "../../store/grants.js";
import { getRecord } from "../../store/records.js";
import { addRequest, findRequests, type Request } from "../../store/requests.js";
import { watchFor, withDeadline } from "../../store/watch.js";
import type { JudgedCall } from "../judged-call.js";
import type { Asked } from "../keeper.js";
import { type Admission, type Keeper, storable } from "../keeper.js";
import { type Absence, absenceKey, membershipOf, wakeCourier } from "../team.js";

type Answered = Admission & { status: "cleared" | "denied" };

export interface InboxOptions {
  /** With no answer by then, the call is denied. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** Judges the call afresh, the way it was judged at first. */
  readonly reassess: () => Promise<JudgedCall>;
}

async function isWaiting(sql: Sql, fingerprint: string, session: string): Promise<boolean> {
  return (await findRequests(sql, fingerprint)).some((request) => request.session === session);
}

/** Text that changes whenever a grant is given, spent or revoked. */
export const grantsMark = async (sql: Sql): Promise<string> =>
  (await listGrants(sql)).map(({ id, created }) => `${id}@${created}`).join();

const enqueue = ({ database }: Keeper, request: Request): Promise<void> =>
  database.transaction((sql) => addRequest(sql, storable(request)).then(sql.announce));

/** On a joined machine: why a question cannot be answered, where an attempt made since the question has failed. */
export async function teamAbsence({ database, stateDir }: Keeper, since: number): Promise<string | undefined> {
  if (!(await membershipOf(database))) return undefined;
  await wakeCourier(stateDir);
  const absence = await getRecord<Absence>(database, absenceKey);
  return absence && absence.time >= since ? `it needs the team's approval, but ${absence.why}` : undefined;
}

/**
 * Puts an ask in the inbox, which on a joined machine is the team's, and waits for the answer. An answer is a grant
 * or a rejection in the store, so the call is judged and admitted again: what is cleared is what is true by then.
 */
export async function askInbox(keeper: Keeper, asked: Asked, options: InboxOptions): Promise<Answered> {
  const { database } = keeper;
  const { timeoutMs, signal, reassess } = options;
  const { fingerprint, session, created } = asked.request;
  const refuse = (by: string, why: string): Promise<Answered> =>
    keeper.settle(asked, { answer: "reject", by, person: false, why });
  let judgedUnder: string | undefined;

  async function look(): Promise<Answered | undefined> {
    const waiting = await isWaiting(database, fingerprint, session);
    const mark = await grantsMark(database);
    if (!waiting || mark !== judgedUnder) {
      judgedUnder = mark;
      const judged = await reassess();
      // Where another caller spent the "once", or the call would now do more, it is a new question.
      if (!waiting || judged.verdict.decision !== "ask") {
        const admission = await keeper.admit(judged, { queue: true });
        if (admission.status !== "ask") return admission;
      }
    }
    const why = await teamAbsence(keeper, created);
    return why === undefined ? undefined : refuse("team away", why);
  }

  if (!(await isWaiting(database, fingerprint, session))) await enqueue(keeper, asked.request);
  const answered = await withDeadline(timeoutMs, signal, (deadline) => watchFor(database, deadline, look));
  if (answered) return answered;
  if (signal?.aborted) return refuse("cancellation", "the call was cancelled while it waited in the inbox");
  return refuse("time-out", `nobody answered in the inbox within ${Math.ceil(timeoutMs / 1000)} s`);
}
