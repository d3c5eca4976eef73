import { messageOf } from "../model/errors.js";
import type { Decision } from "../model/policy.js";
import { redact } from "../model/redact.js";
import type { Requirement, Tier } from "../model/tier.js";
import type { Request } from "../store/requests.js";

export interface Done {
  readonly status: "done";
  readonly output: unknown;
}

/** The tool ran and threw. `output` is what it had printed, for a command that was ended. */
export interface Failed {
  readonly status: "failed";
  readonly message: string;
  readonly output?: unknown;
}

export interface Denied {
  readonly status: "denied";
  readonly message: string;
}

export interface Pending {
  readonly status: "pending";
  readonly message: string;
  readonly request: Request;
}

/** Each `message` is written for the model. */
export type CallResult = Done | Failed | Denied | Pending;

export interface Offender {
  readonly index: number;
  readonly fingerprint: string;
  readonly required: Requirement;
  readonly granted: Tier;
  readonly decision: Exclude<Decision, "allow">;
  /** The id of the asking that holds it, where it is on the queue. */
  readonly asking?: string;
}

/** `results` has one entry for each action that ran, in order. */
export type ProposalResult = { readonly results: readonly (Done | Failed)[] } & (
  | { readonly status: "done" }
  | { readonly status: "failed"; readonly message: string }
  | {
      readonly status: "pending" | "denied";
      readonly id: string;
      readonly message: string;
      readonly offenders: readonly Offender[];
    }
);

/** A broken policy or store stops the call like any other refusal. */
export const brokenGate = (error: unknown): Denied => ({
  status: "denied",
  message: `Sallyport refused the call, because the gate cannot work: ${redact(messageOf(error)).replace(/\.$/, "")}. Do not retry. Tell the user.`,
});
