import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { askedKeys } from "../policy/decide.js";
import type { Request } from "../store/requests.js";
import type { Approver, Prompter } from "./channels/approver.js";
import { askInbox } from "./channels/inbox.js";
import { awaitAnswer, CANCELLED, DEFAULT_TIMEOUT_MS, unanswered } from "./channels/prompt.js";
import type { QuestionLine } from "./channels/question-line.js";
import { unattendedSettlement } from "./channels/unattended.js";
import { type JudgedCall, overridden } from "./judged-call.js";
import type { Admission, AdmitOptions, Asked, Keeper, Settlement } from "./keeper.js";
import { pendingMessage, refusalMessage } from "./messages.js";
import type { Caller, Situation } from "./situation.js";
import { type Judging, type Subject, subjectOf } from "./subject.js";

/** How a call came out of the gate. Each `message` is for the model. */
export type Clearing = { readonly judged: JudgedCall } & (
  | { readonly status: "cleared"; readonly clearance: Clearance }
  | { readonly status: "denied"; readonly message: string }
  | { readonly status: "pending"; readonly message: string; readonly request: Request }
);

export interface AskOptions extends Omit<AdmitOptions, "queue"> {
  readonly approver?: Approver;
  /** Shared by all the calls whose prompts must not overlap. */
  readonly line?: QuestionLine;
  readonly signal?: AbortSignal;
  /** How long a prompter may take. Ten minutes unless set. */
  readonly timeoutMs?: number;
  /** With the queue: wait this long for the answer, and then deny, in place of returning `pending`. */
  readonly waitMs?: number;
  /** Called when the call is put to a person or on the queue. */
  onAsk?(request: Request): void;
}

/** A question and its answer, which the ledger does not hold yet. */
export interface Answered {
  readonly asked: Asked;
  readonly settlement: Settlement;
}

export function clearingOf(admission: Admission): Clearing {
  const { judged } = admission;
  if (admission.status === "cleared") return { status: "cleared", judged, clearance: admission.clearance };
  if (admission.status === "denied") return { status: "denied", judged, message: refusalMessage(judged) };
  const { request } = admission;
  return { status: "pending", judged, request, message: pendingMessage(judged, request) };
}

/** A cancelled call is recorded as denied, and spends nothing. */
export function unlessCancelled(judged: JudgedCall, signal: AbortSignal | undefined): JudgedCall {
  if (!signal?.aborted || judged.verdict.decision === "deny") return judged;
  return { ...judged, once: undefined, verdict: overridden(judged.verdict, "deny", "rejection", CANCELLED) };
}

/** The caller as an unattended approver makes it. That goes through the policy, whose limits it cannot loosen. */
export const withApprover = (caller: Caller, approver: Approver | undefined): Caller =>
  typeof approver === "object" ? { ...caller, unattended: approver.unattended } : caller;

export const isUnattended = ({ approver }: AskOptions): boolean =>
  approver === undefined || typeof approver === "object";

/** On a machine that has joined a team, only the team's inbox answers. */
export function underTeam<Options extends AskOptions>(
  { joined }: Pick<Situation, "joined">,
  options: Options,
): Options {
  if (!joined || options.approver === "queue") return options;
  return { ...options, approver: "queue", waitMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS };
}

export const inTurn = <Result>({ line, signal }: AskOptions, work: () => Promise<Result>): Promise<Result> =>
  line ? line.inTurn(signal, work) : work();

/** Puts a recorded ask to a person. Undefined where something else settled it meanwhile. */
export async function prompt(
  keeper: Keeper,
  subject: Subject,
  asked: Asked,
  prompter: Prompter,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: AskOptions,
): Promise<Answered | undefined> {
  const isMoot = async (): Promise<boolean> => (await subject.judge()).verdict.decision !== "ask";
  const settlement = await awaitAnswer(keeper.database, {
    request: asked.request,
    prompter,
    signal,
    timeoutMs,
    isMoot,
  });
  return settlement === "moot" ? undefined : { asked, settlement };
}

/**
 * Records an answer. A person takes time, so the call is judged again first: an approval holds for the effects that
 * were shown, and never against a deny. Undefined where the call must go through the gate afresh.
 */
export async function conclude(
  keeper: Keeper,
  subject: Subject,
  { asked, settlement }: Answered,
  signal: AbortSignal | undefined,
): Promise<Clearing | undefined> {
  if (settlement.answer === "reject") return clearingOf(await keeper.settle(asked, settlement));
  const judged = await subject.judge();
  if (signal?.aborted) return clearingOf(await keeper.settle(asked, unanswered(CANCELLED)));
  const { verdict } = judged;
  if (verdict.decision !== "deny" && askedKeys(verdict).every((key) => asked.request.asked.includes(key))) {
    return clearingOf(await keeper.settle({ ...asked, judged }, settlement));
  }
  await keeper.settle(asked, { ...settlement, answer: "reject", why: "it was approved, but is now judged otherwise" });
  return undefined;
}

/** Records an assessment and sees any ask through. While a person is asked, the queue holds the call too. */
async function pass(
  keeper: Keeper,
  subject: Subject,
  judged: JudgedCall,
  options: AskOptions,
): Promise<Clearing | undefined> {
  const { approver, signal, waitMs, proposal, detail } = options;
  const queue = !isUnattended(options);
  const asked = await keeper.admit(unlessCancelled(judged, signal), { queue, proposal, detail });
  if (asked.status !== "ask") return clearingOf(asked);
  // An allow that lost a race for a "once" or for the budget starts again, as the ask that it now is.
  if (judged.verdict.decision !== "ask" && approver !== "queue") return undefined;
  if (!queue) return clearingOf(await keeper.settle(asked, unattendedSettlement(asked.judged)));
  options.onAsk?.(asked.request);
  if (typeof approver === "function") {
    const answered = await prompt(keeper, subject, asked, approver, options);
    return answered && conclude(keeper, subject, answered, signal);
  }
  const reassess = (): Promise<JudgedCall> => subject.judge();
  return clearingOf(waitMs ? await askInbox(keeper, asked, { timeoutMs: waitMs, signal, reassess }) : asked);
}

/** `clearCall` for a call that is already frozen. */
export async function clearSubject(keeper: Keeper, subject: Subject, given: AskOptions): Promise<Clearing> {
  for (;;) {
    const judged = await subject.judge();
    const asks = judged.verdict.decision === "ask";
    const options = underTeam(judged, given);
    // The answer to an earlier question may have made this one moot, so it is judged again in its turn.
    const clearing =
      asks && typeof options.approver === "function"
        ? await inTurn(options, async () => pass(keeper, subject, await subject.judge(), options))
        : await pass(keeper, subject, judged, options);
    if (clearing) return clearing;
  }
}

/**
 * Takes a call to a clearance, a refusal or the queue, asking the approver where the verdict is ask. It throws only
 * for a broken policy or store, and the call must then not run.
 */
export function clearCall(
  keeper: Keeper,
  caller: Caller,
  call: ToolCall,
  options: AskOptions & Judging = {},
): Promise<Clearing> {
  return clearSubject(
    keeper,
    subjectOf(keeper, () => withApprover(caller, options.approver), call, options),
    options,
  );
}
