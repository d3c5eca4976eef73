import type { Approver, Prompter } from "../approvals/approver.js";
import type { Request } from "../approvals/requests.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { askInbox } from "./ask-inbox.js";
import { awaitAnswer, CANCELLED, DEFAULT_TIMEOUT_MS, unanswered } from "./asking.js";
import { type Assessment, askedKeys, overridden } from "./assessment.js";
import type { Admission, AdmitOptions, Asked, Keeper, Settlement } from "./keeper.js";
import { pendingMessage, refusalMessage } from "./messages.js";
import type { QuestionLine } from "./question-line.js";
import type { Caller, Situation } from "./situation.js";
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
  const { approver, signal, waitMs, proposal, detail } = options;
  const queue = !isUnattended(options);
  const asked = await keeper.admit(unlessCancelled(assessment, signal), { queue, proposal, detail });
  if (asked.status !== "ask") return clearingOf(asked);
  // An allow that lost a race for a "once" or for the budget starts again, as the ask that it now is.
  if (assessment.verdict.decision !== "ask" && approver !== "queue") return undefined;
  if (!queue) return clearingOf(await keeper.settle(asked, unattendedSettlement(asked.assessment)));
  options.onAsk?.(asked.request);
  if (typeof approver === "function") {
    const answered = await prompt(keeper, subject, asked, approver, options);
    return answered && conclude(keeper, subject, answered, signal);
  }
  const reassess = (): Promise<Assessment> => subject.judge();
  return clearingOf(waitMs ? await askInbox(keeper, asked, { timeoutMs: waitMs, signal, reassess }) : asked);
}

/** `clearCall` for a call that is already frozen. */
export async function clearSubject(keeper: Keeper, subject: Subject, given: AskOptions): Promise<Clearing> {
  for (;;) {
    const assessment = await subject.judge();
    const asks = assessment.verdict.decision === "ask";
    const options = underTeam(assessment, given);
    // The answer to an earlier question may have made this one moot, so it is judged again in its turn.
    const clearing =
      asks && typeof options.approver === "function"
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
    subjectOf(keeper, () => withApprover(caller, options.approver), call, options),
    options,
  );
}
