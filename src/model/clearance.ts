import type { ParsedCall } from "./call.js";
import type { Analysis } from "./effect.js";
import type { Policy } from "./policy.js";
import type { Environment, Site } from "./site.js";
import type { Verdict } from "./verdict.js";

/**
 * Leave to run one call. Only the gate makes one, once the ledger holds the decision, and every executor demands
 * one. The private members reject `new`, object literals and spread copies. It proves nothing across processes.
 */
export declare class Clearance {
  private constructor();
  private readonly cleared: true;
  readonly call: ParsedCall;
  readonly analysis: Analysis;
  readonly verdict: Verdict;
  /** Grants included. */
  readonly policy: Policy;
  readonly site: Site;
  readonly env: Environment;
  readonly agent: string;
  readonly session: string;
  /** The hash of the ledger entry. */
  readonly entry: string;
}
