import type { ParsedCall } from "../model/call.js";
import { messageOf } from "../model/errors.js";
import type { Decision } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import type { Verdict } from "../model/verdict.js";
import { unlessAborted } from "../platform/abort.js";
import { CANCELLED } from "./channels/prompt.js";
import { whyOnlyAPerson } from "./channels/unattended.js";
import { type JudgedCall, overridden } from "./judged-call.js";

export type HookAnswer = Decision | { readonly decision: Decision; readonly reason?: string } | undefined;

/** A caller's own say on a call. It is not consulted on a deny, and returns nothing to leave the verdict as it is. */
export type CallHook = (call: ParsedCall, verdict: Verdict) => HookAnswer | PromiseLike<HookAnswer>;

interface Override {
  readonly decision: Decision;
  readonly reason: string;
}

const VERBS: Readonly<Record<Decision, string>> = { allow: "allowed", ask: "put to a person", deny: "denied" };

async function consult(
  hook: CallHook,
  call: ParsedCall,
  verdict: Verdict,
  signal?: AbortSignal,
): Promise<Override | undefined> {
  try {
    const answer = await unlessAborted(
      hook(call, structuredClone(verdict)),
      signal,
      (): HookAnswer => ({ decision: "deny", reason: CANCELLED }),
    );
    if (answer === undefined || answer === null) return undefined;
    const { decision, reason = "" } = typeof answer === "string" ? { decision: answer } : answer;
    if (!Object.hasOwn(VERBS, decision)) throw new Error("it must answer allow, ask, deny or nothing");
    return { decision, reason: `${VERBS[decision]} by the application's hook${reason && `: ${reason}`}` };
  } catch (error) {
    return { decision: "deny", reason: `the application's hook failed: ${messageOf(error)}` };
  }
}

function applied(verdict: Verdict, { decision, reason }: Override): Verdict {
  const changed = overridden(verdict, decision, "hook", visible(redact(reason)));
  if (decision === "deny") return changed;
  if (verdict.decision === "ask" && whyOnlyAPerson(verdict) !== undefined) return verdict;
  // Like an ask rule, so that `risk-based` does not wave it through.
  if (decision === "ask") return { ...changed, risk: "high" };
  const asksByRule = verdict.findings.some((finding) => finding.decision === "ask" && finding.cause === "rule");
  return verdict.decision === "allow" || asksByRule ? verdict : changed;
}

/** Applies a hook to the assessments of one call. It is consulted again only where the call's effects have changed. */
export function hookFor(hook: CallHook, signal?: AbortSignal): (judged: JudgedCall) => Promise<JudgedCall> {
  let last: { readonly effects: string; readonly override: Override | undefined } | undefined;
  return async (judged) => {
    const { call, once } = judged;
    const plain = once?.otherwise ?? judged.verdict;
    if (plain.decision === "deny") return judged;
    const effects = JSON.stringify(plain.effects);
    if (last?.effects !== effects) last = { effects, override: await consult(hook, call, plain, signal) };
    if (!last.override) return judged;
    // On a machine that has joined a team, only the team answers an ask.
    if (judged.joined && last.override.decision === "allow") return judged;
    const verdict = applied(plain, last.override);
    if (once && verdict.decision !== "deny") return { ...judged, once: { ...once, otherwise: verdict } };
    return { ...judged, once: undefined, verdict };
  };
}
