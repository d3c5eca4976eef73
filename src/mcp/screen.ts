import type { AnalysisContext } from "../analysis/context.js";
import { mcpEffects, RESOURCE_READ, resourceEffects } from "../analysis/mcp.js";
import type { Prompter } from "../gate/channels/approver.js";
import { type Answered, type Channel, type Route, rejectedBy } from "../gate/channels/channel.js";
import { QuestionLine } from "../gate/channels/question-line.js";
import { clear } from "../gate/clear.js";
import type { Analyser } from "../gate/judge.js";
import { type JudgedCall, requestOf } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { type Subject, subjectOf } from "../gate/subject.js";
import type { Clearance } from "../model/clearance.js";
import type { Effect } from "../model/effect.js";
import { isShownIn } from "../policy/decide.js";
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

export type Screened =
  | { readonly kind: "forward"; readonly request: Request; readonly clearance: Clearance }
  | { readonly kind: "reply"; readonly response: Response };

interface Parts {
  readonly client: ClientLink;
  readonly tools: ToolList;
  readonly directories: Directories;
  readonly rounds: Rounds;
}

const PERSON = "the MCP client's user";

const restsOnGrant = ({ facts, verdict }: JudgedCall): boolean =>
  facts.approval !== undefined || verdict.findings.some(({ cause }) => cause === "grant");

/** Takes a tool call or a resource read through the gate, and asks in whatever way the client allows. */
export class Screen {
  private readonly line = new QuestionLine();

  constructor(
    private readonly settings: ScreenSettings,
    private readonly parts: Parts,
  ) {}

  /** Throws where the policy, the store or the server is broken. */
  async pass(screening: Screening): Promise<Screened> {
    const { ask, timeoutMs } = this.settings;
    const { canElicit, signal } = screening;
    const round = this.parts.rounds.read(screening.request);
    const { request } = round;
    const subject = this.watched(this.subjectOf(screening), screening);
    const hasForm = ask === "client" && canElicit;
    // Up to 2025-11-25 the proxy sends the client a form. From 2026-07-28 the form is the call's result.
    const form = hasForm && !isStateless(request) ? this.form() : undefined;
    const route: Route = form?.route ?? { to: ask === "unattended" ? "nobody" : ask === "inbox" ? ask : "queue" };
    const channel: Channel = { route: () => route, cannotWait: true, signal, timeoutMs };

    const first = await clear(subject, { ...channel, answered: await answerBrought(subject, round) });
    // A form that nobody fills in leaves the call queued.
    const result = form?.wasDismissed() ? await clear(subject, { ...channel, route: () => ({ to: "queue" }) }) : first;
    if (result.status === "cleared") return { kind: "forward", request, clearance: result.clearance };
    const wasDismissed = round.answers !== undefined && answerIn(round.answers.reply) === undefined;
    if (result.status === "pending" && hasForm && !form && !wasDismissed && !result.judged.facts.joined)
      return { kind: "reply", response: this.parts.rounds.ask(request, result.request) };
    return { kind: "reply", response: refusal(request, result.message) };
  }

  /** A server need not announce that a tool has changed, so it is asked again before a grant is relied on. */
  private watched(subject: Subject, { onAsk }: Screening): Subject {
    let isFirst = true;
    const judge: Subject["judge"] = async (claim) => {
      const judged = await subject.judge(claim);
      const isStale = isFirst && restsOnGrant(judged);
      isFirst = false;
      if (judged.verdict.decision === "ask") onAsk();
      if (isStale) this.parts.tools.invalidate();
      return isStale ? judge(claim) : judged;
    };
    return { ...subject, judge };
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

  private form(): { readonly route: Route; wasDismissed(): boolean } {
    let wasDismissed = false;
    const prompt: Prompter = async (request, { signal }) => {
      const answer = answerIn(await this.parts.client.query(ELICIT, formFor(request), signal));
      if (answer !== undefined) return answer;
      wasDismissed = !signal.aborted;
      throw new Error("the client's form was not filled in");
    };
    const prompter = Object.assign(prompt, { by: PERSON });
    return { route: { to: "prompt", prompter, line: this.line }, wasDismissed: () => wasDismissed };
  }
}

/** The answer that a round carries: a filled-in form, or the approval that the call's first round was given. */
async function answerBrought(subject: Subject, { answers, clearedFor }: Round): Promise<Answered | undefined> {
  const answer = answers && answerIn(answers.reply);
  if (answers && answer === "reject") return { request: answers.asked, reply: rejectedBy(PERSON) };
  if (!answer && !clearedFor) return undefined;
  const judged = await subject.judge();
  if (judged.verdict.decision !== "ask") return undefined;
  if (answers && answer && answer !== "reject")
    return { request: answers.asked, reply: { answer, by: PERSON, person: true } };
  if (!clearedFor || !isShownIn({ asked: clearedFor }, judged.verdict)) return undefined;
  const by = "the approval of this call's first round";
  return { request: requestOf(judged), reply: { answer: "once", by, person: false } };
}
