import type { Draft, Entry } from "../ledger/entry.js";
import type { Append } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import { redactData } from "../model/redact.js";
import { ownProcess } from "../platform/liveness.js";
import { Tagger, tagsIn } from "../platform/tagged.js";
import type { Transaction } from "../store/database.js";
import { type Outline, saveOutline } from "../store/outlines.js";
import {
  asksNoMore,
  earlierRequests,
  endAsking,
  newAskingId,
  putAsking,
  REQUEST_LIFETIME_MS,
  type Request,
} from "../store/requests.js";
import type { Route } from "./channels/channel.js";
import type { Claim } from "./claim.js";
import { draftOf, type JudgedCall, requestOf } from "./judged-call.js";

/** How a question is put. */
export interface AskingTerms {
  readonly route: Route;
  /** For a call that waits: when it gives up. */
  readonly deadline?: number;
  readonly claim?: Claim;
  readonly proposal?: { readonly id: string; readonly outline: Outline };
}

/** A call that asks, as the ledger and the queue now hold it. */
export interface Asked {
  readonly judged: JudgedCall;
  readonly request: Request;
  readonly entry: Entry;
}

function taggedInput({ call: { tool, input }, fingerprint }: Request): unknown {
  if (!/^(?:Write|(?:Multi|Notebook)?Edit)$/.test(tool)) return undefined;
  const tagger = new Tagger(fingerprint);
  const text = JSON.stringify(input, (_key, value) => (typeof value === "string" ? tagger.hide(value) : value));
  return tagsIn(text).length > 0 ? redactData(JSON.parse(text)) : undefined;
}

/** A request as it is stored and sent: it keeps the call, contents too, but no token or key. */
export function storable(request: Request): Request {
  const tagged = taggedInput(request);
  return { ...request, call: redactData(request.call) as ToolCall, ...(tagged !== undefined && { tagged }) };
}

export const waitsOn = ({ to }: Route): boolean => to === "inbox" || to === "prompt";

const isQueuedBy = (route: Route): boolean => (route.to === "host" ? route.queued : route.to !== "nobody");

/** One request for each different call, by fingerprint. */
function requestsFor(calls: readonly JudgedCall[], { route, deadline, claim, proposal }: AskingTerms): Request[] {
  const waits = waitsOn(route);
  const shared = {
    ...(proposal && { proposal: proposal.id, list: claim?.list }),
    ...(route.policyFirst && { transient: true }),
    ...(waits && { waits }),
    asking: newAskingId(),
    created: Date.now(),
    expires: Math.ceil(Math.min(Date.now() + REQUEST_LIFETIME_MS, (waits && deadline) || Infinity)),
  };
  const requests = new Map<string, Request>();
  for (const judged of calls) {
    const known = requests.get(judged.verdict.fingerprint);
    const request = known ? { ...known, runs: known.runs + 1 } : { ...requestOf(judged), ...shared };
    requests.set(request.fingerprint, request);
  }
  return [...requests.values()];
}

/** A repeat that asks nothing new is the same asking, and keeps its id and its place. Any other replaces it. */
async function continuing(sql: Transaction, requests: readonly Request[], claim?: Claim): Promise<readonly Request[]> {
  const earlier = requests[0] ? await earlierRequests(sql, requests[0], claim?.askings) : [];
  const [first] = earlier;
  if (!first) return requests;
  const { asking, created } = first;
  const shown = earlier.filter((request) => request.asking === asking);
  if (asksNoMore(requests, shown)) return requests.map((request) => ({ ...request, asking, created }));
  await endAsking(sql, asking, { why: "changed" });
  return requests;
}

/** Records the calls that ask, and puts them on the queue as one asking where the route has a person answer there. */
export async function putQuestion(
  sql: Transaction,
  append: Append,
  calls: readonly JudgedCall[],
  terms: AskingTerms,
): Promise<Asked[]> {
  const { route, claim, proposal } = terms;
  const isQueued = isQueuedBy(route);
  const fresh = requestsFor(calls, terms);
  const requests = new Map(
    (isQueued ? await continuing(sql, fresh, claim) : fresh).map((each) => [each.fingerprint, each]),
  );
  const asked: Asked[] = [];
  for (const judged of calls) {
    const request = requests.get(judged.verdict.fingerprint) as Request;
    const detail: Draft["detail"] = { asking: request.asking, proposal: proposal?.id };
    const entry = await append({ ...draftOf(judged), detail });
    asked.push({ judged, entry, request: { ...request, seq: entry.seq } });
  }
  const queued = [...new Map(asked.map(({ request }) => [request.fingerprint, request])).values()];
  if (!isQueued || !queued[0]) return asked;
  if (proposal) await saveOutline(sql, queued[0].asking, proposal.outline);
  await putAsking(sql, queued.map(storable), waitsOn(route) ? ownProcess() : undefined);
  return asked;
}
