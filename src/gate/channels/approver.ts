import { GRANT_SCOPES, type GrantScope } from "../../model/policy.js";
import type { Unattended } from "../../model/tier.js";
import type { Request } from "../../store/requests.js";
import type { Caller } from "../situation.js";

/** The text of `{ reject }` is feedback for the model. */
export type Answer = GrantScope | "reject" | { readonly reject: string };

/** Puts one question to a person. `signal` aborts once the answer is no longer wanted, and the prompt should go. */
export interface Prompter {
  (request: Request, options: { readonly signal: AbortSignal }): Answer | PromiseLike<Answer>;
  /** Who answers, as the ledger names them. */
  readonly by?: string;
}

/** Who settles an ask. With none, the policy's `unattended` does. */
export type Approver = Prompter | "queue" | { readonly unattended: Unattended };

/** The caller as an unattended approver makes it. That goes through the policy, whose limits it cannot loosen. */
export const withApprover = (caller: Caller, approver: Approver | undefined): Caller =>
  typeof approver === "object" ? { ...caller, unattended: approver.unattended } : caller;

const WORDS: readonly unknown[] = [...GRANT_SCOPES, "reject"] satisfies Answer[];

/** Undefined for anything that is not an answer. */
export function readAnswer(given: unknown): Answer | undefined {
  if (WORDS.includes(given)) return given as Answer;
  const feedback = (given as { reject?: unknown } | null | undefined)?.reject;
  return typeof feedback === "string" ? { reject: feedback } : undefined;
}
