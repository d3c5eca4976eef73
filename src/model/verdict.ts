import type { Effect } from "./effect.js";
import type { Decision, Rule } from "./policy.js";
import type { Requirement } from "./tier.js";

export type Risk = "low" | "medium" | "high";

/** `own` is Sallyport's sandbox. `host` is a host's own, known to be on: it confines code, and hides no files. */
export type SandboxKind = "own" | "host" | "none";

/** What settled one effect. */
export type Cause = "floor" | "rule" | "grant" | "role" | "tier" | "sandbox" | "person";

export interface Finding {
  readonly effect: Effect;
  readonly decision: Decision;
  readonly required: Requirement;
  readonly cause: Cause;
  readonly rule?: Rule;
  /** The sandbox keeps this from the command: it is not an approved effect, and must not widen the profile. */
  readonly withheld?: true;
  /** For a person, already redacted and made visible. */
  readonly reason: string;
}

/** How a shell call runs once it is allowed or approved. */
export type Confinement =
  | { readonly kind: "none" }
  | { readonly kind: "host" }
  | { readonly kind: "whole" }
  /**
   * Each of `Analysis.parts` runs in the sandbox, except those `outside` and bare `cd`s. In those that are `attended`,
   * what git starts goes back inside. A line with no parts counts as part 0.
   */
  | {
      readonly kind: "split";
      readonly outside: readonly number[];
      readonly attended: readonly number[];
      /** No part needs the sandbox. The line is split only so that its git commands are judged again. */
      readonly isAllOutside?: true;
    };

export interface Verdict {
  readonly decision: Decision;
  /** Allowed, and it will run in the sandbox. */
  readonly contained: boolean;
  readonly risk: Risk;
  readonly required: Requirement;
  /** Of the tool, its canonical input and its directory. */
  readonly fingerprint: string;
  readonly effects: readonly Effect[];
  /** For a person: the effect, the rule or default, and its file and line. The deciding ones come first. */
  readonly reasons: readonly string[];
  readonly findings: readonly Finding[];
  readonly confinement: Confinement;
  /** Set where something about the whole call, rather than one effect, made the decision. */
  readonly override?:
    | "rejection"
    | "prompt-mode"
    | "allow-mode"
    | "budget"
    | "reviewer"
    | "approval"
    | Opinion["source"];
}

/** What something outside the policy says of a call: a host's own rule, a parent's role, or the application's hook. */
export interface Opinion {
  readonly source: "host-rule" | "role" | "hook";
  readonly decision: Decision;
  /** Already redacted and made visible. */
  readonly reason: string;
}

/** A yes to one run of a call. */
export interface Approval {
  readonly by: string;
  /** A key for each effect that was shown. The approval holds for no others. */
  readonly asked: readonly string[];
  /** The id of the stored "once" that holds it, which the run spends. */
  readonly grant?: string;
  /** It was given in a team's inbox. */
  readonly team?: boolean;
}

export const OUTCOMES = ["allow", "contained", "ask", "deny"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A decision, with an allow in the sandbox told apart. */
export const outcomeOf = ({
  decision,
  contained,
}: {
  readonly decision: Decision;
  readonly contained?: boolean;
}): Outcome => (decision === "allow" && contained ? "contained" : decision);
