import type { Approver } from "../approvals/approver.js";
import type { Request } from "../approvals/requests.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { awaitAnswer, CANCELLED, DEFAULT_TIMEOUT_MS, unanswered } from "./asking.js";
import { type Assessment, askedKeys, overridden } from "./assessment.js";
import type { Admission, AdmitOptions, Keeper, Settlement } from "./keeper.js";
import { pendingMessage, refusalMessage } from "./messages.js";
import type { QuestionLine } from "./question-line.js";
import type { Caller } from "./situation.js";
import { type Judging, type Subject, subjectOf } from "./subject.js";
import { unattendedSettlement } from "./unattended.js";

/** How a call came out of the gate. Each `message` is for the model. */
export type Clearing = { readonly assessment: Assessment } & (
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

export type Asked = Admission & { readonly status: "ask" };

/** A question and its answer, which the ledger does not hold yet. */
export interface Answered {
  readonly asked: Asked;
  readonly settlement: Settlement;
}

export function clearingOf(admission: Admission): Clearing {
  const { assessment } = admission;
  if (admission.status === "cleared") return { status: "cleared", assessment, clearance: admission.clearance };
  if (admission.status === "denied") return { status: "denied", assessment, message: refusalMessage(assessment) };
  const { request } = admission;
  return { status: "pending", assessment, request, message: pendingMessage(assessment, request) };
}

/** A cancelled call is recorded as denied, and spends nothing. */
export function unlessCancelled(assessment: Assessment, signal: AbortSignal | undefined): Assessment {
  if (!signal?.aborted || assessment.verdict.decision === "deny") return assessment;
  return { ...assessment, once: undefined, verdict: overridden(assessment.verdict, "deny", "rejection", CANCELLED) };
}

export const inTurn = <Result>({ approver, line, signal }: AskOptions, work: () => Promise<Result>): Promise<Result> =>
  line && typeof approver === "function" ? line.inTurn(signal, work) : work();

/** Whether an ask is left on the queue for later, rather than settled now. */
export const isDeferred = ({ approver, waitMs }: AskOptions): boolean => approver === "queue" && !waitMs;

/** The settlement of an ask, where the approver is no person. */
export const settlementByPolicy = (assessment: Assessment, { approver }: AskOptions): Settlement | undefined =>
  approver === undefined || typeof approver === "object"
    ? unattendedSettlement(assessment, approver?.unattended)
    : undefined;

/** Puts a recorded ask to its approver. Undefined where something else settled it meanwhile. */
export async function ask(
  keeper: Keeper,
  subject: Subject,
  asked: Asked,
  options: AskOptions,
): Promise<Answered | undefined> {
  const { approver, signal, waitMs, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const byPolicy = settlementByPolicy(asked.assessment, options);
  if (byPolicy) return { asked, settlement: byPolicy };
  options.onAsk?.(asked.request);
  const prompter = typeof approver === "function" ? approver : undefined;
  const settlement = await awaitAnswer(keeper.database, {
    request: asked.request,
    prompter,
    signal,
    timeoutMs: prompter ? timeoutMs : (waitMs ?? timeoutMs),
    isMoot: async () => (await subject.judge()).verdict.decision !== "ask",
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
  if (settlement.answer === "reject" || !settlement.person) return clearingOf(await keeper.settle(asked, settlement));
  const assessment = await subject.judge();
  if (signal?.aborted) return clearingOf(await keeper.settle(asked, unanswered(CANCELLED)));
  const { verdict } = assessment;
  if (verdict.decision !== "deny" && askedKeys(verdict).every((key) => asked.request.asked.includes(key))) {
    return clearingOf(await keeper.settle({ ...asked, assessment }, settlement));
  }
  await keeper.settle(asked, { ...settlement, answer: "reject", why: "it was approved, but is now judged otherwise" });
  return undefined;
}

/** Records an assessment and sees any ask through. While a person is asked, the queue holds the call too. */
async function pass(
  keeper: Keeper,
  subject: Subject,
  assessment: Assessment,
  options: AskOptions,
): Promise<Clearing | undefined> {
  const { approver, signal, proposal, detail } = options;
  const queue = approver === "queue" || typeof approver === "function";
  const admission = await keeper.admit(unlessCancelled(assessment, signal), { queue, proposal, detail });
  if (admission.status !== "ask") return clearingOf(admission);
  if (isDeferred(options)) {
    options.onAsk?.(admission.request);
    return clearingOf(admission);
  }
  // An allow that lost a race for a "once" or for the budget has not waited for its turn.
  if (assessment.verdict.decision !== "ask" && typeof approver === "function") return undefined;
  const answered = await ask(keeper, subject, admission, options);
  return answered && conclude(keeper, subject, answered, signal);
}

/** `clearCall` for a call that is already frozen. */
export async function clearSubject(keeper: Keeper, subject: Subject, options: AskOptions): Promise<Clearing> {
  for (;;) {
    const assessment = await subject.judge();
    const waits = assessment.verdict.decision === "ask" && options.line && typeof options.approver === "function";
    // The answer to an earlier question may have made this one moot, so it is judged again in its turn.
    const clearing = waits
      ? await inTurn(options, async () => pass(keeper, subject, await subject.judge(), options))
      : await pass(keeper, subject, assessment, options);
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
    subjectOf(keeper, () => caller, call, options),
    options,
  );
}
