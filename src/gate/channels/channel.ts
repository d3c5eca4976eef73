import type { Ending } from "../../model/ending.js";
import type { GrantScope } from "../../model/policy.js";
import type { Request } from "../../store/requests.js";
import type { Approver, Prompter } from "./approver.js";
import type { QuestionLine } from "./question-line.js";

/** Where a question goes. */
export type Route = Destination & {
  /** It is known that no person is attached: the policy's `unattended` answers, and only what it refuses goes on. */
  readonly policyFirst?: boolean;
};

type Destination =
  /** The policy's `unattended` answers. */
  | { readonly to: "nobody" }
  /** The call is held on the queue, and passes when it is made again after an approval. */
  | { readonly to: "queue" }
  /** The call waits on the queue. */
  | { readonly to: "inbox" }
  /** The call waits on the queue, and is put to a person too. Prompts that share a `line` do not overlap. */
  | { readonly to: "prompt"; readonly prompter: Prompter; readonly line?: QuestionLine }
  /** The host's own prompt stands before the running. Where nobody may see that, the call is `queued` too. */
  | { readonly to: "host"; readonly queued: boolean };

/** How a question ended. `person` is false for an unattended policy, a time-out or a cancellation. */
export type Reply = { readonly by: string; readonly person: boolean } & (
  | { readonly answer: GrantScope }
  | { readonly answer: "reject"; readonly why: string; readonly ending: Ending["why"] }
);

/** A question and its answer, which the ledger does not hold yet. */
export interface Answered {
  readonly request: Request;
  readonly reply: Reply;
}

/** All that a way in supplies to `clear`. */
export interface Channel {
  /** Called only for a call that asks. */
  route(): Route;
  /** On a joined machine the question is held for the team, where the caller cannot wait for its answer. */
  readonly cannotWait?: boolean;
  /** An answer that the call brings with it, to a question that was put earlier. */
  readonly answered?: Answered;
  /** The host will put the same call again before it runs it, so no approval is spent now. */
  readonly preview?: boolean;
  readonly signal?: AbortSignal;
  /** How long a person may take. Ten minutes unless set. */
  readonly timeoutMs?: number;
  /** Called when the call is put to a person or on the queue. */
  onAsk?(request: Request): void;
}

export const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;

/** A question that ended with no person's answer. */
export const unanswered = (ending: Ending["why"], why: string, by = "nobody"): Reply => ({
  answer: "reject",
  why,
  ending,
  by,
  person: false,
});

export const rejectedBy = (by: string, feedback = ""): Reply => ({
  answer: "reject",
  why: `a person rejected it${feedback && `, and said: ${feedback}`}`,
  ending: "rejected",
  by,
  person: true,
});

export function routeTo(approver: Approver | undefined, line?: QuestionLine): Route {
  if (typeof approver === "function") return { to: "prompt", prompter: approver, line };
  return { to: approver === "queue" ? "queue" : "nobody" };
}

/** The route that a question takes. On a machine that has joined a team, only the team's inbox answers. */
export function routeOf(channel: Channel, joined: boolean | undefined): Route {
  const route = channel.route();
  if (!joined) return route;
  return { to: route.to === "inbox" || (route.to !== "queue" && !channel.cannotWait) ? "inbox" : "queue" };
}
