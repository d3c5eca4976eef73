import { fingerprintOf } from "../../analysis/call.js";
import { readName, requestsNamed } from "../../gate/answering.js";
import { clear } from "../../gate/clear.js";
import { Operator } from "../../gate/operator.js";
import type { ParsedCall, ToolCall } from "../../model/call.js";
import { SallyportError } from "../../model/errors.js";
import type { Decision } from "../../model/policy.js";
import type { Sql } from "../../store/database.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../../store/records.js";
import { REQUEST_LIFETIME_MS, type Request, requestName } from "../../store/requests.js";
import type { Inside } from "../inside.js";
import type { Executor } from "../registry.js";

/** One call as an SDK makes it. */
export interface SdkCall {
  readonly id: string;
  readonly call: ToolCall;
  readonly executor: Executor | undefined;
}

/** An SDK's call id, to the name of its request. In the store, since another process may resume it. */
const heldKey = (id: string): RecordKey<string> => ["held-call", id];

const APPROVER = "approval in the SDK";

/**
 * What an SDK's approval predicate should act on. `ask` means that the call is now on the queue, recorded once
 * however often the predicate is called. With any other approver the gate settles an ask itself, as the call runs.
 */
export async function hold(inside: Inside, { id, call, executor }: SdkCall): Promise<Decision> {
  const { database } = inside.keeper;
  const subject = inside.subject(call, executor);
  const { decision } = (await subject.judge()).verdict;
  if (decision !== "ask") return decision;
  if (!inside.defers) return "allow";
  if (await isHeldAs(database, id, subject.call)) return "ask";
  const result = await clear(subject, { route: () => ({ to: "queue" }), preview: true });
  if (result.status !== "pending") return result.judged.verdict.decision;
  await putRecord(database, heldKey(id), requestName(result.request), REQUEST_LIFETIME_MS);
  const report = inside.report(subject.call);
  report.asked(result.request);
  report.end(result);
  return "ask";
}

async function isHeldAs(sql: Sql, id: string, call: ParsedCall): Promise<boolean> {
  return readName((await getRecord(sql, heldKey(id))) ?? "").fingerprint === fingerprintOf(call);
}

/** The request of a held call, the first time only. Undefined once it has left the queue. */
async function takeRequest(sql: Sql, id: string): Promise<Request | undefined> {
  const name = await getRecord(sql, heldKey(id));
  if (name === undefined || !(await deleteRecord(sql, heldKey(id)))) return undefined;
  return (await requestsNamed(sql, name)).at(-1);
}

/** Turns an SDK's approval into a "once": only for the very call that was held, and only the first time. */
export async function release(inside: Inside, { id, call, executor }: SdkCall): Promise<void> {
  const { database } = inside.keeper;
  const judged = await inside.subject(call, executor).judge();
  const request = (await isHeldAs(database, id, judged.call)) ? await takeRequest(database, id) : undefined;
  if (!request || judged.verdict.decision !== "ask") return;
  const terms = { resumedIn: judged.caller.session };
  await new Operator(database, APPROVER).approve(requestName(request), terms).catch((error) => {
    // It has left the queue, so it goes through the gate as a new call.
    if (!(error instanceof SallyportError && error.code === "not-found")) throw error;
  });
}

/** Records that a person said no in the SDK, which then never runs the call, and takes it off the queue. */
export async function decline({ keeper: { database } }: Inside, id: string): Promise<void> {
  const request = await takeRequest(database, id);
  if (request) await new Operator(database, APPROVER).decline(request);
}
