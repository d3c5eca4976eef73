import type { ToolCall } from "../model/call.js";
import { sha256 } from "../platform/hash.js";
import type { Sql } from "./database.js";
import { getRecord, putRecord, type RecordKey } from "./records.js";
import { REQUEST_LIFETIME_MS } from "./requests.js";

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
export type Outline = readonly OutlineStep[];

export const outlineKey = (asking: string): RecordKey<Outline> => ["steps", asking];

export const saveOutline = (sql: Sql, asking: string, outline: Outline): Promise<void> =>
  putRecord(sql, outlineKey(asking), outline, REQUEST_LIFETIME_MS);

export const outlineOf = (sql: Sql, asking: string): Promise<Outline | undefined> => getRecord(sql, outlineKey(asking));

/** The `list` of a proposal's requests. A proposal of one call is the same as that call alone. */
export const listOf = (fingerprints: readonly string[]): string | undefined =>
  fingerprints.length > 1 ? sha256(fingerprints.join()).slice(0, 32) : undefined;

/** How many runs of one call an outline shows as asking. */
export const runsIn = (outline: Outline, fingerprint: string): number =>
  outline.filter((step) => step.asks && step.fingerprint === fingerprint).length;
