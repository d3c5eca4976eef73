import type { ToolCall } from "../model/call.js";
import { sha256 } from "../platform/hash.js";
import type { Sql } from "./database.js";
import { getRecord, putRecord, type RecordKey } from "./records.js";
import { REQUEST_LIFETIME_MS, type Request } from "./requests.js";

/** One action of a held proposal. */
export interface OutlineStep {
  readonly fingerprint: string;
  readonly summary: string;
  /** As the ledger keeps it. A joined machine leaves it out of an outline that is too large to send. */
  readonly call?: ToolCall;
  /** It runs only on a person's approval, and uses one up. */
  readonly asks: boolean;
}

/** All that a held proposal would do, in order. The queue holds only the calls that ask, and each of them once. */
export interface Outline {
  readonly steps: readonly OutlineStep[];
  readonly digest: string;
}

export type Outlined<Waiting extends Request = Request> = Waiting & { readonly outline?: Outline };

/** An id has a fingerprint for each offender, which may be too long for a key. */
const outlineKey = (proposal: string): RecordKey => ["outline", sha256(proposal)];

/** Proposals with the same offenders share an id, and the outline is the latest one's, as their requests are. */
export function saveOutline(sql: Sql, proposal: string, steps: readonly OutlineStep[]): Promise<void> {
  const outline: Outline = { steps, digest: sha256(JSON.stringify(steps)) };
  return putRecord(sql, outlineKey(proposal), outline, REQUEST_LIFETIME_MS);
}

export const outlineOf = async (sql: Sql, { proposal }: Request): Promise<Outline | undefined> =>
  proposal === undefined ? undefined : getRecord<Outline>(sql, outlineKey(proposal));

export async function withOutlines(sql: Sql, requests: readonly Request[]): Promise<Outlined[]> {
  const outlines = new Map<string | undefined, Outline | undefined>();
  for (const request of requests) {
    if (!outlines.has(request.proposal)) outlines.set(request.proposal, await outlineOf(sql, request));
  }
  return requests.map((request) => ({ ...request, outline: outlines.get(request.proposal) }));
}

/** How many runs of one call wait for approval. */
export const runsOf = (fingerprint: string, outline: Outline | undefined): number =>
  outline?.steps.filter((step) => step.asks && step.fingerprint === fingerprint).length || 1;
