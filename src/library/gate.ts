import { analyseCall } from "../analysis/tools.js";
import { describeSuggestion, suggestTools, type ToolSuggestion } from "../discovery/suggest.js";
import { type Approver, withApprover } from "../gate/channels/approver.js";
import { type Channel, routeTo } from "../gate/channels/channel.js";
import { QuestionLine } from "../gate/channels/question-line.js";
import { clear } from "../gate/clear.js";
import type { Analyser } from "../gate/judge.js";
import type { Keeper } from "../gate/keeper.js";
import { byHook, type CallHook } from "../gate/opinions.js";
import type { Caller } from "../gate/situation.js";
import { subjectOf } from "../gate/subject.js";
import type { ToolCall } from "../model/call.js";
import { usage } from "../model/errors.js";
import { lowerTier, TIERS, type Tier } from "../model/tier.js";
import type { Verdict } from "../model/verdict.js";
import { guardrailText } from "../policy/guardrail.js";
import type { Grant } from "../store/grants.js";
import type { Request } from "../store/requests.js";
import { type Action, bind, finish, missingTool } from "./action.js";
import { type ActOptions, Answers, type ApproveOptions, type GrantOptions, type RejectOptions } from "./answers.js";
import { reportCall } from "./call-report.js";
import { EVENT_TYPES, type EventOf, Events, type EventType } from "./events.js";
import type { Inside } from "./inside.js";
import { Lifetime } from "./lifetime.js";
import { MAX_ACTIONS, submitProposal } from "./proposal.js";
import { type BashOptions, readyTools } from "./ready-tools.js";
import { type Executor, Registry, type Tool, type ToolInput } from "./registry.js";
import { brokenGate, type CallResult, type ProposalResult } from "./results.js";

export interface GateSettings {
  readonly approver?: Approver;
  /** How long a person may take to answer. Ten minutes unless set. */
  readonly approvalTimeoutMs?: number;
  readonly hook?: CallHook;
  readonly bash?: BashOptions;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** With the queue: wait this long for the answer, and then deny, in place of returning `pending`. */
  readonly waitMs?: number;
}

export interface ChildOptions {
  /** `read-only`, `read-write`, or a role from the policy. */
  readonly role?: string;
}

/** What a gate shares with all its children. */
interface Family {
  readonly keeper: Keeper;
  readonly settings: GateSettings;
  readonly registry: Registry;
  readonly line: QuestionLine;
  readonly answers: Answers;
  /** The machine is searched for tools once, when they are first wanted. */
  discovery?: Promise<unknown>;
}

interface Binding {
  /** A tool from outside the registry. */
  readonly chosen?: Executor;
  /** Judges a call of a tool that the gate does not have, which is otherwise denied. */
  readonly unregistered?: Analyser;
  readonly signal?: AbortSignal;
}

/** Judges, asks about, records and runs an agent's calls. `createGate` makes one. */
export class Gate {
  // Private at run time too: whoever holds a child reaches neither its parent nor a tool.
  readonly #family: Family;
  readonly #inherited: () => Caller;
  readonly #events: Events;
  readonly #lifetime: Lifetime;
  readonly #isChild: boolean;
  #tierCap: Tier | undefined;

  private constructor(family: Family, inherited: () => Caller, lifetime: Lifetime, parentEvents?: Events) {
    this.#family = family;
    this.#inherited = inherited;
    this.#events = new Events(parentEvents);
    this.#lifetime = lifetime;
    this.#isChild = parentEvents !== undefined;
  }

  /** @internal A gate for one caller over an open store. It does no I/O, and closing it only calls `release`. */
  static over(keeper: Keeper, caller: Caller, settings: GateSettings = {}, release?: () => Promise<void>): Gate {
    const family: Family = {
      keeper,
      settings,
      registry: new Registry(readyTools(settings.bash)),
      line: new QuestionLine(),
      answers: new Answers(keeper, caller),
    };
    return new Gate(family, () => withApprover(caller, settings.approver), new Lifetime(undefined, release));
  }

  /** @internal */
  static inside(gate: Gate): Inside<Gate> {
    const { keeper, settings } = gate.#family;
    return {
      keeper,
      defers: settings.approver === "queue",
      caller: () => gate.#caller(),
      subject: (call, executor) => gate.#action(call, { chosen: executor }),
      perform: (call, executor, signal) => gate.#perform(call, { signal }, executor),
      report: (call) => reportCall(gate.#events, call, gate.#caller().roles),
      narrowed: (changes) => gate.#child((caller) => ({ ...caller, ...changes })),
    };
  }

  /** Adds a tool, for this gate and all its relatives. */
  register<Input = ToolInput>(tool: Tool<Input>): void {
    this.#family.registry.register(tool as Tool);
  }

  /** Judges a call. It runs nothing, records nothing and spends nothing. */
  async evaluate(call: ToolCall): Promise<Verdict> {
    const judged = await this.#action(call, { unregistered: analyseCall }).judge();
    this.#family.answers.noteEvaluated(judged);
    // Its findings hold the policy's own rules.
    return structuredClone(judged.verdict);
  }

  /** Judges a call, asks where it must, records the outcome, and runs the tool if it may. It never rejects. */
  execute(call: ToolCall, options: CallOptions = {}): Promise<CallResult> {
    return this.#perform(call, options);
  }

  /** Admits a whole list of calls before any of it runs, and then runs it in order. */
  async submit(calls: readonly ToolCall[], options: CallOptions = {}): Promise<ProposalResult> {
    if (!Array.isArray(calls)) throw usage("A proposal is a list of calls.");
    if (calls.length > MAX_ACTIONS) throw usage(`A proposal may have at most ${MAX_ACTIONS} actions.`);
    return this.#lifetime.during(options?.signal, (signal) =>
      submitProposal(
        Array.from(calls, (call) => this.#action(call, { signal })),
        {
          keeper: this.#family.keeper,
          channel: this.#channel(options, signal),
          caller: () => this.#caller(),
          report: ({ call }) => reportCall(this.#events, call, this.#caller().roles),
          holding: (work) => this.#lifetime.holding(work),
        },
      ),
    );
  }

  /** Answers for a person, by a call's fingerprint or an asking's id. The call must wait, or have been evaluated lately. */
  approve(fingerprint: string, options: ApproveOptions = {}): Promise<void> {
    return this.#family.answers.approve(fingerprint, options);
  }

  /** Rejects one exact call, at every tier, until that is revoked. */
  reject(fingerprint: string, options: RejectOptions = {}): Promise<void> {
    return this.#family.answers.reject(fingerprint, options);
  }

  /** Allows a rule in this repository: for good, or for this gate's session. */
  grant(rule: string, options: GrantOptions = {}): Promise<Grant> {
    return this.#family.answers.grant(rule, options);
  }

  /** Takes back grants or a rejection: by id, by fingerprint or by rule. */
  revoke(what: string, options: ActOptions = {}): Promise<Grant[]> {
    return this.#family.answers.revoke(what, options);
  }

  /** The grants and rejections that hold in this repository. */
  grants(): Promise<Grant[]> {
    return this.#family.answers.grants();
  }

  /** The calls that wait for a person in this repository, oldest first. */
  pending(): Promise<Request[]> {
    return this.#family.answers.pending();
  }

  /** Sets this session's tier. A child can only lower its own. Resolves to the tier that is then in force. */
  async setTier(tier: Tier, options: ActOptions = {}): Promise<Tier> {
    if (!TIERS.includes(tier)) throw usage(`"${tier}" is not a tier. Use ${TIERS.join(", ")}.`);
    const { keeper, answers } = this.#family;
    if (this.#isChild) {
      this.#tierCap = lowerTier(this.#tierCap ?? tier, tier);
      await answers.recordChildTier(this.#tierCap, options);
    } else await answers.setSessionTier(tier, options);
    return (await keeper.situation(this.#caller())).policy.tier;
  }

  /** A gate for a subagent, with the same tools, approver, grants and ledger, and never more than this one has. */
  child(options: ChildOptions = {}): Gate {
    const { role, ...others } = options;
    // Taken quietly, a misspelt option would leave the child with all that its parent has.
    if (Object.keys(others).length > 0) throw usage("The only option of child() is role: child({ role }).");
    return this.#child((caller) =>
      role === undefined ? caller : { ...caller, roles: [...(caller.roles ?? []), role] },
    );
  }

  /** Listens to this gate's calls and its children's. Returns how to stop. */
  on<Type extends EventType>(type: Type, listener: (event: EventOf<Type>) => unknown): () => void {
    if (!EVENT_TYPES.includes(type)) throw usage(`"${type}" is not an event. Use ${EVENT_TYPES.join(", ")}.`);
    return this.#events.listen((event) => event.type === type && listener(event as EventOf<Type>));
  }

  /** Programs and MCP servers on this machine that fit a task, best first, with what would have to be granted. */
  async suggestTools(task: string): Promise<ToolSuggestion[]> {
    if (typeof task !== "string") throw usage("Describe the task as text.");
    const { keeper } = this.#family;
    const situation = await keeper.situation(this.#caller());
    const { discoverTools } = await import("../discovery/discover.js");
    this.#family.discovery ??= discoverTools(keeper.database, situation);
    await this.#family.discovery;
    return suggestTools(keeper.database, situation, task);
  }

  /** System-prompt text for the policy and role as they are now. Given a `task`, it also names tools that fit. */
  async guardrailPrompt({ task }: { readonly task?: string } = {}): Promise<string> {
    const tools = task === undefined ? [] : await this.suggestTools(task);
    const { policy, caller } = await this.#family.keeper.situation(this.#caller());
    return guardrailText(policy, caller.roles, tools.map(describeSuggestion));
  }

  /** Cancels this gate's calls and its children's. Only the outermost gate closes the store. */
  close(): Promise<void> {
    return this.#lifetime.end();
  }

  #child(narrow: (caller: Caller) => Caller): Gate {
    return new Gate(this.#family, () => narrow(this.#caller()), new Lifetime(this.#lifetime), this.#events);
  }

  #perform(call: ToolCall, options: CallOptions | undefined, executor?: Executor): Promise<CallResult> {
    return this.#lifetime
      .during(options?.signal, async (signal) => {
        const action = this.#action(call, { chosen: executor, signal });
        const report = reportCall(this.#events, action.call, this.#caller().roles);
        const channel = { ...this.#channel(options, signal), onAsk: report.asked };
        const result = await this.#lifetime
          .holding(clear(action, channel))
          .then((cleared) => finish(action, cleared, signal), brokenGate);
        report.end(result);
        return result;
      })
      .catch(brokenGate);
  }

  #caller(): Caller {
    const caller = this.#inherited();
    const cap = this.#tierCap;
    return cap === undefined ? caller : { ...caller, tierCap: lowerTier(caller.tierCap ?? cap, cap) };
  }

  #action(given: ToolCall, { chosen, unregistered, signal }: Binding): Action {
    const { keeper, registry, settings } = this.#family;
    const find = (name: string): Executor =>
      chosen ?? registry.find(name) ?? missingTool(registry.names(), unregistered);
    const { call, executor, analyse } = bind(given, this.#caller().startDir, find);
    const advisers = [...(settings.hook ? [byHook(settings.hook, signal)] : []), ...(executor.advisers ?? [])];
    const judging = { analyse, advisers, signal };
    return { ...subjectOf(keeper, () => this.#caller(), call, judging), executor };
  }

  #channel(options: CallOptions | undefined, signal: AbortSignal): Channel & { readonly signal: AbortSignal } {
    const { settings, line } = this.#family;
    const waitMs = settings.approver === "queue" ? options?.waitMs : undefined;
    if (waitMs) return { route: () => ({ to: "inbox" }), timeoutMs: waitMs, signal };
    return { route: () => routeTo(settings.approver, line), timeoutMs: settings.approvalTimeoutMs, signal };
  }
}
