// What is said of a call from outside the policy. `decide` takes it as a fact.
import type { ParsedCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import { type Decision, rolesOfSubagent } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import type { Opinion, Verdict } from "../model/verdict.js";
import { unlessAborted } from "../platform/abort.js";
import type { JudgedCall } from "./judged-call.js";
import { CANCELLED } from "./messages.js";

/** Sees a call as the policy alone would judge it, unless that is a deny. */
export type Adviser = (judged: JudgedCall) => Opinion | undefined | Promise<Opinion | undefined>;

export type HookAnswer = Decision | { readonly decision: Decision; readonly reason?: string } | undefined;

/** A caller's own say on a call. It is not consulted on a deny, and returns nothing to leave the verdict as it is. */
export type CallHook = (call: ParsedCall, verdict: Verdict) => HookAnswer | PromiseLike<HookAnswer>;

const VERBS: Readonly<Record<Decision, string>> = { allow: "allowed", ask: "put to a person", deny: "denied" };

const ofHook = (decision: Decision, reason: string): Opinion => ({
  source: "hook",
  decision,
  reason: visible(redact(reason)),
});

async function consult(
  hook: CallHook,
  { call, verdict }: JudgedCall,
  signal?: AbortSignal,
): Promise<Opinion | undefined> {
  try {
    const answer = await unlessAborted(
      hook(call, structuredClone(verdict)),
      signal,
      (): HookAnswer => ({ decision: "deny", reason: CANCELLED }),
    );
    if (answer === undefined || answer === null) return undefined;
    const { decision, reason = "" } = typeof answer === "string" ? { decision: answer } : answer;
    if (!Object.hasOwn(VERBS, decision)) throw new Error("it must answer allow, ask, deny or nothing");
    return ofHook(decision, `${VERBS[decision]} by the application's hook${reason && `: ${reason}`}`);
  } catch (error) {
    return ofHook("deny", `the application's hook failed: ${messageOf(error)}`);
  }
}

/** The hook's opinion of one call. It is consulted again only where the call's effects have changed. */
export function byHook(hook: CallHook, signal?: AbortSignal): Adviser {
  let last: { readonly effects: string; readonly opinion: Opinion | undefined } | undefined;
  return async (judged) => {
    const effects = JSON.stringify(judged.verdict.effects);
    if (last?.effects !== effects) last = { effects, opinion: await consult(hook, judged, signal) };
    return last.opinion;
  };
}

/** No host says whose child a subagent is, so one with a role may start only subagents that get the same role. */
export const byParentRole: Adviser = ({ call, caller, policy }) => {
  if (call.tool !== "Agent" && call.tool !== "Task") return undefined;
  const inherited = rolesOfSubagent(policy, call.input.subagent_type);
  const role = rolesOfSubagent(policy, caller.subagent).find((each) => !inherited.includes(each));
  if (role === undefined) return undefined;
  const reason = `a subagent with the role ${visible(role)} may start only subagents whose type has that role`;
  return { source: "role", decision: "deny", reason };
};
