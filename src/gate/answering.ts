// A person's answer to what is on the queue.
import { type Draft, recordedCall } from "../ledger/entry.js";
import type { Append } from "../ledger/ledger.js";
import type { ParsedCall } from "../model/call.js";
import { endingText } from "../model/ending.js";
import { SallyportError, usage } from "../model/errors.js";
import type { GrantScope } from "../model/policy.js";
import { visible } from "../model/text.js";
import type { Sql, Transaction } from "../store/database.js";
import { addGrant, type Grant, grantsForCall, removeGrant, removeOnces } from "../store/grants.js";
import { deleteRecord } from "../store/records.js";
import {
  type Asker,
  approveRuns,
  endAsking,
  endingOf,
  findRequests,
  REQUEST_LIFETIME_MS,
  type Request,
  requestName,
  requestsOf,
} from "../store/requests.js";
import { rejectionAmong } from "./claim.js";
import { remember, SESSION_LIFETIME_MS } from "./remember.js";
import { budgetKey } from "./situation.js";

export const FINGERPRINT = /^[\da-f]{32}$/;
const NAME = /^(?:(?<start>[\da-f]{6,32})|(?:(?<whole>[\da-f]{32})-)?(?<asking>q[\da-f]{12,28}))$/;

/** What a person names: a fingerprint or its start, an asking's id, or both as `FINGERPRINT-ID`. */
export function readName(name: string): { readonly fingerprint?: string; readonly asking?: string } {
  if (String(name).startsWith("permission:")) throw usage("That is a proposal's id. Answer each of its fingerprints.");
  const { start, whole, asking } = NAME.exec(name)?.groups ?? {};
  return { fingerprint: start ?? whole, asking };
}

/** The waiting requests that a name stands for. They are of one asking, or else all for one call. */
export async function requestsNamed(sql: Sql, name: string): Promise<Request[]> {
  const { fingerprint, asking } = readName(name);
  if (asking !== undefined) {
    const requests = await requestsOf(sql, asking);
    return requests.filter((request) => request.fingerprint === (fingerprint ?? request.fingerprint));
  }
  const found = fingerprint === undefined ? [] : await findRequests(sql, fingerprint);
  const isOneCall = (requests: readonly Request[]): boolean =>
    new Set(requests.map((each) => each.fingerprint)).size < 2;
  if (!isOneCall(found)) throw usage(`Several requests start with ${name}. Give more of it.`);
  if (found.length > 0 || !FINGERPRINT.test(name)) return found;
  // On a team's queue, a machine's request has a fingerprint of the team's making.
  const ofMachines = (await findRequests(sql)).filter(({ localFingerprint }) => localFingerprint === name);
  if (!isOneCall(ofMachines)) throw usage(`Several machines wait with ${name}. Answer each in the inbox.`);
  return ofMachines;
}

/** An approval is for one asking. Of several, those of `session` are meant where it has any. */
export function ofOneAsking(requests: readonly Request[], session?: string): readonly Request[] {
  const own = requests.filter((request) => request.session === session);
  const meant = own.length > 0 ? own : requests;
  if (new Set(meant.map(({ asking }) => asking)).size < 2) return meant;
  const choices = meant.map(
    (each) => `${requestName(each)} (${each.agent}, session ${each.session}${each.list ? ", in a proposal" : ""})`,
  );
  throw usage(`That is ambiguous: the same call waits ${meant.length} times. Name one of them: ${choices.join("; ")}.`);
}

export async function notWaiting(sql: Sql, name: string): Promise<SallyportError> {
  const { asking } = readName(name);
  const ending = asking === undefined ? undefined : await endingOf(sql, asking);
  const message = ending
    ? `That request is no longer waiting: ${endingText(ending)}.`
    : `No request ${name} is waiting. "sallyport pending" lists those that are.`;
  return new SallyportError("not-found", visible(message));
}

const askerOf = ({ asking, agent, session, list, waits, transient }: Request): Asker => ({
  asking,
  agent,
  session,
  list,
  waits,
  transient,
});

/** The ledger entry for an answer to a request. */
export function answerDraft(request: Request, by: string, decision: "allow" | "deny", detail?: Draft["detail"]): Draft {
  const { agent, session, workspace, fingerprint, call, effects, asking, seq } = request;
  const about = { agent, session, workspace, fingerprint, call: recordedCall(call as ParsedCall), effects };
  return { kind: "answer", by, decision, ...about, detail: { ...detail, person: true, asked: seq, asking } };
}

export interface Yes {
  readonly by: string;
  readonly scope: GrantScope;
  readonly expires?: number;
  /** How many of the request's runs it is for. */
  readonly runs: number;
  /** False for a call that was only evaluated. Nobody asked, so its "once" is for whoever makes the call first. */
  readonly isQueued: boolean;
}

/** Where no rule can cover a call, a wider scope still lets it through once. It `waits` on for any further runs. */
export async function approveRequest(
  sql: Transaction,
  append: Append,
  request: Request,
  { by, scope, expires, runs, isQueued }: Yes,
): Promise<{ grants: Grant[]; waits: boolean }> {
  const { fingerprint, repository, summary, asked } = request;
  const rejection = rejectionAmong(await grantsForCall(sql, fingerprint), request);
  if (rejection) throw usage(`That call stands rejected. Run "sallyport revoke ${rejection.id}" first.`);
  const grants = scope === "once" ? [] : await remember(sql, append, request, scope, by, expires);
  const given = grants.length > 0 ? scope : "once";
  const needsOnce = given === "once" || !request.rulesSuffice;
  const once = { fingerprint, summary, asked, repository, by, expires: expires ?? Date.now() + REQUEST_LIFETIME_MS };
  for (let run = 0; needsOnce && run < runs; run += 1) {
    grants.push(await addGrant(sql, { scope: "once", ...once, ...(isQueued && { asker: askerOf(request) }) }));
  }
  await deleteRecord(sql, budgetKey(request));
  const waits = await approveRuns(sql, request, needsOnce ? runs : request.runs, by);
  await append(answerDraft(request, by, "allow", { scope: given }));
  await sql.announce();
  return { grants, waits };
}

/** Refuses a request's call to the session that asked, and where it is in a proposal, only in that proposal. */
export async function rejectRequest(
  sql: Transaction,
  append: Append,
  request: Request,
  by: string,
  note: string | undefined,
): Promise<Grant> {
  const { asking, fingerprint, summary, repository } = request;
  const terms = { fingerprint, summary, note, repository, by, asker: askerOf(request) };
  const grant = await addGrant(sql, { scope: "rejection", ...terms, expires: Date.now() + SESSION_LIFETIME_MS });
  await removeOnces(sql, { asking });
  await endAsking(sql, asking, { why: "rejected", by });
  await append(answerDraft(request, by, "deny", { id: grant.id, scope: "rejection", note }));
  return grant;
}

/** Refuses one exact call to everyone, and ends each asking that holds it. */
export async function rejectCall(
  sql: Transaction,
  append: Append,
  fingerprint: string,
  request: Request | undefined,
  by: string,
  note: string | undefined,
): Promise<Grant> {
  const { repository = "", summary = "" } = request ?? {};
  for (const earlier of await grantsForCall(sql, fingerprint)) await removeGrant(sql, earlier.id);
  const grant = await addGrant(sql, { scope: "rejection", fingerprint, summary, note, repository, by });
  for (const { asking } of await findRequests(sql, fingerprint)) await endAsking(sql, asking, { why: "rejected", by });
  const detail = { id: grant.id, scope: "rejection", note, person: true };
  await append(
    request ? answerDraft(request, by, "deny", detail) : { kind: "answer", by, decision: "deny", fingerprint, detail },
  );
  await sql.announce();
  return grant;
}
