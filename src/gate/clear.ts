import { waitsOn } from "./asking.js";
import {
  type Answered,
  type Channel,
  DEFAULT_TIMEOUT_MS,
  type Route,
  routeOf,
  unanswered,
} from "./channels/channel.js";
import { unattendedReply } from "./channels/unattended.js";
import { awaitReply } from "./channels/wait.js";
import type { Claim } from "./claim.js";
import { decidedWith, type JudgedCall } from "./judged-call.js";
import type { ClearResult, Held } from "./keeper.js";
import { CANCELLED } from "./messages.js";
import type { Subject } from "./subject.js";

/** One call on its way through the gate. */
interface Passage {
  readonly subject: Subject;
  readonly channel: Channel;
  readonly claim: Claim & { readonly askings: string[] };
  /** When it began to wait in the inbox. */
  since?: number;
}

/** A cancelled call is recorded as denied, and spends nothing. */
export const unlessCancelled = (judged: JudgedCall, signal: AbortSignal | undefined): JudgedCall =>
  signal?.aborted ? decidedWith(judged, { approval: undefined, refusal: CANCELLED }) : judged;

/**
 * Records an answer. A person takes time, so `judged` is the call as it is by now: an approval holds for the effects
 * that were shown, and never against a deny. Undefined where the call must go through the gate afresh.
 */
export async function conclude(
  { keeper }: Subject,
  judged: JudgedCall,
  { request, reply }: Answered,
  signal: AbortSignal | undefined,
): Promise<ClearResult | undefined> {
  if (reply.answer === "reject") return keeper.settle(judged, { request, reply });
  if (signal?.aborted) return keeper.settle(judged, { request, reply: unanswered("cancelled", CANCELLED) });
  const approved = decidedWith(judged, { approval: { by: reply.by, asked: request.asked } });
  if (approved.verdict.override === "approval") return keeper.settle(judged, { request, reply });
  const lapsed = unanswered("changed", "it was approved, but is now judged otherwise", reply.by);
  await keeper.settle(judged, { request, reply: lapsed });
  return undefined;
}

async function wait(passage: Passage, held: Held, route: Route, since: number): Promise<ClearResult | undefined> {
  const { subject, channel, claim } = passage;
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = channel;
  const { request } = held;
  const isMoot = async (): Promise<boolean> => (await subject.judge(claim)).verdict.decision !== "ask";
  const reply = await awaitReply(subject.keeper, { request, route, signal, since, timeoutMs, isMoot });
  if (!reply) return undefined;
  const judged = reply.answer === "reject" ? held.judged : await subject.judge(claim);
  return conclude(subject, judged, { request, reply }, signal);
}

/** Records a verdict, and sees an ask through on its route. Undefined where the call must be judged again. */
async function pass(passage: Passage, judged: JudgedCall, wanted?: Route): Promise<ClearResult | undefined> {
  const { subject, channel, claim } = passage;
  const { signal, preview, timeoutMs = DEFAULT_TIMEOUT_MS } = channel;
  const byPolicy = wanted?.to === "nobody" || wanted?.policyFirst ? unattendedReply(judged) : undefined;
  const route: Route | undefined = byPolicy?.answer === "once" ? { to: "nobody" } : wanted;
  if (route?.to === "inbox") passage.since ??= Date.now();
  const since = passage.since ?? Date.now();

  const terms = { route, claim, preview, deadline: since + timeoutMs };
  const result = await subject.keeper.admit(unlessCancelled(judged, signal), terms);
  if (result?.status !== "pending" || !route) return result;
  const { request } = result;
  if (byPolicy && route.to === "nobody") return subject.keeper.settle(judged, { request, reply: byPolicy });
  if (waitsOn(route)) claim.askings.push(request.asking);
  channel.onAsk?.(request);
  return waitsOn(route) ? wait(passage, result, route, since) : result;
}

async function attempt(passage: Passage): Promise<ClearResult | undefined> {
  const { subject, channel, claim } = passage;
  const judged = await subject.judge(claim);
  if (judged.verdict.decision !== "ask") return pass(passage, judged);
  const route = routeOf(channel, judged.facts.joined);
  if (route.to !== "prompt" || !route.line) return pass(passage, judged, route);
  // The answer to an earlier question may make this one moot, so the call is judged again in its turn.
  return route.line.inTurn(channel.signal, async () => {
    const again = await subject.judge(claim);
    return pass(passage, again, routeOf(channel, again.facts.joined));
  });
}

/**
 * The one way from a call to a clearance, a refusal or the queue: it judges, records, asks and spends. It throws only
 * for a broken policy or store, and the call must then not run. `inherited` is the claim of the call's proposal.
 */
export async function clear(subject: Subject, channel: Channel, inherited: Claim = {}): Promise<ClearResult> {
  const { answered, signal } = channel;
  const { askings: earlier = [] } = inherited;
  const passage: Passage = { subject, channel, claim: { ...inherited, askings: [...earlier] } };
  try {
    let result = answered && (await conclude(subject, await subject.judge(inherited), answered, signal));
    while (!result) result = await attempt(passage);
    return result;
  } finally {
    await subject.keeper.release({ askings: passage.claim.askings.slice(earlier.length) });
  }
}
