import { clearingOf } from "../../gate/clear.js";
import { Operator } from "../../gate/operator.js";
import { recording } from "../../ledger/ledger.js";
import type { ToolCall } from "../../model/call.js";
import { SallyportError } from "../../model/errors.js";
import type { Decision } from "../../model/policy.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../../store/records.js";
import { findRequests, REQUEST_LIFETIME_MS, removeRequest } from "../../store/requests.js";
import type { Inside } from "../inside.js";
import type { Executor } from "../registry.js";

/** One call as an SDK makes it. */
export interface SdkCall {
  readonly id: string;
  readonly call: ToolCall;
  readonly executor: Executor | undefined;
}

/** An SDK's call id, to the fingerprint that was put to a person. In the store, since another process may resume it. */
const heldKey = (id: string): RecordKey => ["held-call", id];

const APPROVER = "approval in the SDK";

/**
 * What an SDK's approval predicate should act on. `ask` means that the call is now on the queue, recorded once
 * however often the predicate is called. With any other approver the gate settles an ask itself, as the call runs.
 */
export async function hold(inside: Inside, { id, call, executor }: SdkCall): Promise<Decision> {
  const { keeper } = inside;
  const judged = await inside.judge(call, executor);
  const { decision, fingerprint } = judged.verdict;
  if (decision !== "ask") return decision;
  if (!inside.defers) return "allow";
  if ((await getRecord(keeper.database, heldKey(id))) === fingerprint) return "ask";
  const clearing = clearingOf(await keeper.admit(judged, { queue: true }));
  await putRecord(keeper.database, heldKey(id), fingerprint, REQUEST_LIFETIME_MS);
  if (clearing.status === "pending") {
    const report = inside.report(judged.call);
    report.asked(clearing.request);
    report.end(clearing);
  }
  return "ask";
}

/** Turns an SDK's approval into a "once": only for the very call that was held, and only the first time. */
export async function release(inside: Inside, { id, call, executor }: SdkCall): Promise<void> {
  const { database } = inside.keeper;
  const held = await getRecord(database, heldKey(id));
  const { verdict } = await inside.judge(call, executor);
  if (held !== verdict.fingerprint || !(await deleteRecord(database, heldKey(id))) || verdict.decision !== "ask")
    return;
  await new Operator(database, APPROVER).approve(verdict.fingerprint).catch((error) => {
    // It has left the queue, so it goes through the gate as a new call.
    if (!(error instanceof SallyportError && error.code === "not-found")) throw error;
  });
}

/** Records that a person said no in the SDK, which then never runs the call, and takes it off the queue. */
export async function decline({ keeper }: Inside, id: string): Promise<void> {
  const fingerprint = await getRecord<string>(keeper.database, heldKey(id));
  if (fingerprint === undefined) return;
  await recording(keeper.database, async (sql, append) => {
    const request = (await findRequests(sql, fingerprint)).at(-1);
    if (!(await deleteRecord(sql, heldKey(id))) || !request) return;
    const { agent, session, workspace, effects } = request;
    await removeRequest(sql, fingerprint, session);
    const about = { agent, session, workspace, fingerprint, effects };
    await append({ kind: "answer", by: APPROVER, decision: "deny", ...about, detail: { person: true } });
    await sql.announce();
  });
}
