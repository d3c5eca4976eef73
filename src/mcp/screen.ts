import type { AnalysisContext } from "../analysis/context.js";
import { mcpEffects, RESOURCE_READ, resourceEffects } from "../analysis/mcp.js";
import type { Prompter } from "../gate/channels/approver.js";
import { askInbox } from "../gate/channels/inbox.js";
import { QuestionLine } from "../gate/channels/question-line.js";
import { type AskOptions, type Clearing, clearingOf, clearSubject, conclude, unlessCancelled } from "../gate/clear.js";
import type { Analyser } from "../gate/judge.js";
import type { JudgedCall } from "../gate/judged-call.js";
import type { Admission, Keeper, Settlement } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { type Subject, subjectOf } from "../gate/subject.js";
import type { Clearance } from "../model/clearance.js";
import type { Effect } from "../model/effect.js";
import { askedKeys } from "../policy/decide.js";
import type { ClientLink } from "./client-link.js";
import type { Directories } from "./directories.js";
import { answerIn, ELICIT, formFor } from "./form.js";
import { isStateless } from "./generation.js";
import { refusal, type Target } from "./judged.js";
import type { Request, Response } from "./message.js";
import type { Round, Rounds } from "./rounds.js";
import type { ToolList } from "./tool-list.js";

/** Where an ask goes: to the client's form, to the queue at once, to the queue with a wait, or to `unattended`. */
export type AskMode = "client" | "queue" | "inbox" | "unattended";

export interface ScreenSettings {
  readonly keeper: Keeper;
  readonly caller: Caller;
  readonly server: string;
  readonly ask: AskMode;
  /** How long a person may take. */
  readonly timeoutMs: number;
}

export interface Screening {
  readonly request: Request;
  readonly target: Target;
  readonly canElicit: boolean;
  readonly signal: AbortSignal;
  /** The call now waits for a person, so later calls need not wait for it. */
  onAsk(): void;
}

export type Outcome =
  | { readonly kind: "forward"; readonly request: Request; readonly clearance: Clearance }
  | { readonly kind: "reply"; readonly response: Response };

interface Parts {
  readonly client: ClientLink;
  readonly tools: ToolList;
  readonly directories: Directories;
  readonly rounds: Rounds;
}

const PERSON = "the MCP client's user";

const restsOnGrant = ({ once, verdict }: JudgedCall): boolean =>
  once !== undefined || verdict.findings.some(({ cause }) => cause === "grant");

const outcomeOf = (request: Request, clearing: Clearing): Outcome =>
  clearing.status === "cleared"
    ? { kind: "forward", request, clearance: clearing.clearance }
    : { kind: "reply", response: refusal(request, clearing.message) };

/** Takes a tool call or a resource read through the gate, and asks in whatever way the client allows. */
export class Screen {
  private readonly line = new QuestionLine();

  constructor(
    private readonly settings: ScreenSettings,
    private readonly parts: Parts,
  ) {}

  /** Throws where the policy, the store or the server is broken. */
  async pass(screening: Screening): Promise<Outcome> {
    const { ask, timeoutMs } = this.settings;
    const { canElicit, signal, onAsk } = screening;
    const round = this.parts.rounds.read(screening.request);
    const subject = this.subjectOf(screening);
    const first = await subject.judge();
    // A server need not announce that a tool has changed, so it is asked again before a grant is relied on.
    if (restsOnGrant(first)) this.parts.tools.invalidate();
    else if (first.verdict.decision !== "ask" && !round.answers) {
      const admission = await this.settings.keeper.admit(unlessCancelled(first, signal));
      if (admission.status !== "ask") return outcomeOf(round.request, clearingOf(admission));
    }
    if (first.verdict.decision === "ask") onAsk();

    // On a team's machine only the team answers.
    const isBarred = ask === "client" ? !canElicit || first.joined : ask === "unattended" && first.joined;
    const mode = isBarred ? "queue" : ask;
    if (mode === "client" && isStateless(round.request)) return this.askByResult(subject, round, signal);
    const options = { signal, onAsk, timeoutMs };
    return outcomeOf(
      round.request,
      (await this.continued(subject, round)) ?? (await this.clear(subject, mode, options)),
    );
  }

  private async clear(subject: Subject, mode: AskMode, options: AskOptions): Promise<Clearing> {
    const { keeper, timeoutMs } = this.settings;
    if (mode === "client") return this.askByRequest(subject, options);
    if (mode === "unattended") return clearSubject(keeper, subject, options);
    const admission = await this.queue(subject, options.signal);
    if (mode === "queue" || admission.status !== "ask") return clearingOf(admission);
    const reassess = (): Promise<JudgedCall> => subject.judge();
    return clearingOf(await askInbox(keeper, admission, { timeoutMs, signal: options.signal, reassess }));
  }

  private async queue(subject: Subject, signal: AbortSignal | undefined): Promise<Admission> {
    return this.settings.keeper.admit(unlessCancelled(await subject.judge(), signal), { queue: true });
  }

  private subjectOf({ request, target }: Screening): Subject {
    const { keeper, caller, server } = this.settings;
    const { tools, directories } = this.parts;
    const effectsOf = async (context: AnalysisContext): Promise<Effect[]> => {
      if (target.kind === "resource") return resourceEffects(server, target.uri, context);
      const listed = await tools.describe(target.name, request);
      return mcpEffects({ server, ...target, listed, directories: directories.all }, context);
    };
    const analyse: Analyser = async (_call, context) => ({ effects: await effectsOf(context) });
    const [name, input] = target.kind === "tool" ? [target.name, target.input] : [RESOURCE_READ, { uri: target.uri }];
    return subjectOf(keeper, () => caller, { tool: `mcp__${server}__${name}`, input }, { analyse });
  }

  /** Up to 2025-11-25 the proxy sends the client a request. A form that nobody fills in leaves the call queued. */
  private async askByRequest(subject: Subject, options: AskOptions): Promise<Clearing> {
    const { keeper } = this.settings;
    let isUnanswered = false;
    const prompt: Prompter = async (request, { signal }) => {
      const answer = answerIn(await this.parts.client.query(ELICIT, formFor(request), signal));
      if (answer !== undefined) return answer;
      isUnanswered = !signal.aborted;
      throw new Error("the client's form was not filled in");
    };
    const approver = Object.assign(prompt, { by: PERSON });
    const clearing = await clearSubject(keeper, subject, { ...options, approver, line: this.line });
    return isUnanswered ? clearingOf(await this.queue(subject, options.signal)) : clearing;
  }

  /** From 2026-07-28 the question is the call's result, and the answer comes with its repeat. */
  private async askByResult(subject: Subject, round: Round, signal: AbortSignal): Promise<Outcome> {
    const { request } = round;
    const clearing = (await this.answered(subject, round, signal)) ?? (await this.continued(subject, round));
    if (clearing) return outcomeOf(request, clearing);
    const admission = await this.queue(subject, signal);
    if (admission.status !== "ask") return outcomeOf(request, clearingOf(admission));
    return { kind: "reply", response: this.parts.rounds.ask(request, admission) };
  }

  /** Undefined where the round brings no answer that still holds, and the call must be taken afresh. */
  private async answered(subject: Subject, { answers }: Round, signal: AbortSignal): Promise<Clearing | undefined> {
    if (!answers) return undefined;
    const { asked, reply } = answers;
    const answer = answerIn(reply);
    const person = { by: PERSON, person: true };
    if (answer !== "reject" && (await subject.judge()).verdict.decision !== "ask") return undefined;
    if (answer === undefined) return clearingOf(asked);
    const settlement: Settlement =
      answer === "reject" ? { ...person, answer, why: "a person rejected it" } : { ...person, answer };
    return conclude(this.settings.keeper, subject, { asked, settlement }, signal);
  }

  /** A later round of an approved call, which carries the answer to a question of the server's own. */
  private async continued(subject: Subject, { clearedFor }: Round): Promise<Clearing | undefined> {
    if (!clearedFor) return undefined;
    const { keeper } = this.settings;
    const judged = await subject.judge();
    if (!askedKeys(judged.verdict).every((key) => clearedFor.includes(key))) return undefined;
    const admission = await keeper.admit(judged);
    const settlement: Settlement = { answer: "once", by: "the approval of this call's first round", person: false };
    return clearingOf(admission.status === "ask" ? await keeper.settle(admission, settlement) : admission);
  }
}
