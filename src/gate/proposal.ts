import { fingerprintOf } from "../analysis/call.js";
import { recordedCall } from "../ledger/entry.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import { listOf, type Outline } from "../store/outlines.js";
import { endAsking, type Request } from "../store/requests.js";
import { type AskingTerms, waitsOn } from "./asking.js";
import {
  type Answered,
  type Channel,
  DEFAULT_TIMEOUT_MS,
  type Reply,
  type Route,
  routeOf,
  unanswered,
} from "./channels/channel.js";
import { unattendedReply } from "./channels/unattended.js";
import { awaitReply } from "./channels/wait.js";
import { clear, conclude, unlessCancelled } from "./clear.js";
import { type JudgedCall, summarise } from "./judged-call.js";
import type { ClearResult, Held, Keeper, Refused } from "./keeper.js";
import { mainReasons } from "./messages.js";
import type { Caller } from "./situation.js";
import type { Subject } from "./subject.js";

/** Why one action keeps a proposal from running. */
export type Objection = (Refused | Held) & { readonly index: number };

interface Offence {
  readonly index: number;
  readonly judged: JudgedCall;
}

/** A proposal's channel, which also hears of each action that offends. */
export interface ProposalChannel extends Omit<Channel, "onAsk"> {
  onAsk(index: number, request: Request): void;
}

/** What a held proposal is called in its result. Its asking has an id of its own, by which it is answered. */
export const proposalId = (offenders: readonly Pick<Offence, "judged">[]): string =>
  `permission:${[...new Set(offenders.map(({ judged }) => judged.verdict.fingerprint))].sort().join(",")}`;

const isDenied = ({ judged }: Offence): boolean => judged.verdict.decision === "deny";

/** A list of calls that is admitted whole, and then cleared one call at a time. */
export class Proposal {
  private readonly claim: { readonly list?: string; readonly askings: string[] };
  /** A person's answers at a prompt, by action. Each is recorded and used only as its action starts. */
  private readonly answers = new Map<number, Answered>();
  /** By step, the secrets that were typed into it. */
  private readonly typed: string[][] = [];
  /** The actions that, as they were last judged, ask or rest on a stored "once". */
  private readonly needOnce = new Set<number>();

  constructor(
    private readonly keeper: Keeper,
    private readonly caller: () => Caller,
    private readonly subjects: readonly Subject[],
    private readonly channel: ProposalChannel,
  ) {
    this.claim = { list: listOf(subjects.map(({ call }) => fingerprintOf(call))), askings: [] };
  }

  /** Judges the whole list and asks what must be asked. It spends nothing. With no objections the list may start. */
  async admit(): Promise<Objection[]> {
    const since = Date.now();
    for (;;) {
      const { offences, route } = await this.lookAhead();
      if (offences.length === 0 || offences.some(isDenied)) return this.sink(offences);
      const objections =
        route.to === "prompt" && route.line
          ? await route.line.inTurn(this.channel.signal, () => this.promptForNext())
          : await this.ask(offences, route, route.to === "prompt" ? Date.now() : since);
      if (objections) return objections;
    }
  }

  /** An earlier action may have changed the disk, so each goes through the gate as it starts. */
  clear(index: number): Promise<ClearResult> {
    const answered = this.answers.get(index);
    this.answers.delete(index);
    const onAsk = (request: Request): void => this.channel.onAsk(index, request);
    return clear(this.subjectAt(index), { ...this.channel, answered, onAsk }, this.claim);
  }

  /** Once the proposal is over: records the answers that it never used, and ends its askings. */
  async release(): Promise<void> {
    for (const [index, { request, reply }] of this.answers) {
      const unused = unanswered("cancelled", "it was approved, but its proposal stopped before it", reply.by);
      await this.keeper.settle(await this.subjectAt(index).judge(this.claim), { request, reply: unused });
    }
    await this.keeper.release(this.claim);
  }

  private subjectAt(index: number): Subject {
    return this.subjects[index] as Subject;
  }

  /** The actions that are not allowed, given the budget and the approvals that the earlier ones will have used. */
  private async lookAhead(): Promise<{ offences: Offence[]; route: Route }> {
    const situation = await this.keeper.situation(this.caller());
    const route = routeOf({ ...this.channel, onAsk: undefined }, situation.joined);
    const spent = new Set<string>();
    const offences: Offence[] = [];
    let { unasked } = situation;
    this.needOnce.clear();
    for (const [index, subject] of this.subjects.entries()) {
      const now = situation.policy.maxConsecutiveAuto === undefined ? situation : { ...situation, unasked };
      const judged = unlessCancelled(await subject.judge({ ...this.claim, spent }, now), this.channel.signal);
      this.typed[index] = typedIn(judged.verdict.effects);
      const isAnswered = this.answers.has(index);
      const once = isAnswered ? undefined : judged.facts.approval?.grant;
      const asks = judged.verdict.decision === "ask" && !isAnswered;
      const offends = asks && (route.to !== "nobody" || unattendedReply(judged).answer !== "once");
      if (once !== undefined) spent.add(once);
      if (once !== undefined || asks) this.needOnce.add(index);
      if (once !== undefined || isAnswered || (offends && route.to !== "nobody")) unasked = 0;
      else if (judged.budget !== undefined) unasked += 1;
      if (offends || judged.verdict.decision === "deny") offences.push({ index, judged });
    }
    return { offences, route };
  }

  /** Lets whoever answers see the whole list. */
  private outline(): Outline {
    return this.subjects.map(({ call }, index) => {
      const kept = recordedCall(withoutTyped(call, this.typed[index] ?? []));
      return { fingerprint: fingerprintOf(call), summary: summarise(kept), call: kept, asks: this.needOnce.has(index) };
    });
  }

  /** Records the denies. An ask beside them is named, and put to nobody. */
  private async sink(offences: readonly Offence[]): Promise<Objection[]> {
    const terms = { claim: this.claim, proposal: { id: proposalId(offences), outline: [] } };
    const objections: Objection[] = [];
    for (const { index, judged } of offences) {
      const message = `it would need a person's approval: ${mainReasons(judged.verdict).join("; ")}.`;
      const result = judged.verdict.decision === "deny" ? await this.keeper.admit(judged, terms) : undefined;
      objections.push({ ...(result?.status === "denied" ? result : { status: "denied", judged, message }), index });
    }
    return objections;
  }

  /** The answer to an earlier question may have made this one moot, so the list is judged again in its turn. */
  private async promptForNext(): Promise<Objection[] | undefined> {
    const { offences, route } = await this.lookAhead();
    return offences.length === 0 || offences.some(isDenied) ? undefined : this.ask(offences, route, Date.now());
  }

  /** Puts the asks on their route: to a prompt one at a time, and otherwise together. Undefined is "look again". */
  private async ask(offences: readonly Offence[], route: Route, since: number): Promise<Objection[] | undefined> {
    const { keeper, claim } = this;
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = this.channel;
    const put = route.to === "prompt" ? offences.slice(0, 1) : offences;
    const proposal = { id: proposalId(offences), outline: this.outline() };
    const terms: AskingTerms = { route, claim, proposal, deadline: since + timeoutMs };
    const calls = put.map(({ judged }) => judged);
    const held = (await keeper.ask(calls, terms)).map((each, at) => ({ ...each, index: put[at]?.index ?? at }));
    const [first] = held;
    if (route.to === "nobody" || !first) return this.refuse(held, unattendedReply);
    if (waitsOn(route)) claim.askings.push(first.request.asking);
    for (const { index, request } of held) this.channel.onAsk(index, request);
    if (!waitsOn(route)) return held;

    const isMoot = async (): Promise<boolean> => {
      const left = (await this.lookAhead()).offences;
      return left.some(isDenied) || !left.some(({ index }) => put.some((each) => each.index === index));
    };
    const reply = await awaitReply(keeper, { request: first.request, route, signal, since, timeoutMs, isMoot });
    if (!reply) return undefined;
    return reply.answer === "reject" ? this.refuse(held, () => reply) : this.accept(first, reply);
  }

  private async refuse(
    held: readonly (Held & Offence)[],
    replyTo: (judged: JudgedCall) => Reply,
  ): Promise<Objection[]> {
    const objections: Objection[] = [];
    for (const { index, judged, request } of held) {
      const result = await this.keeper.settle(judged, { request, reply: replyTo(judged) });
      if (result.status === "denied") objections.push({ ...result, index });
    }
    return objections;
  }

  /** Keeps a yes from a prompt for its action. A wider one is saved now, since it may make the next question moot. */
  private async accept({ index, judged, request }: Held & Offence, reply: Reply): Promise<Objection[] | undefined> {
    const { by, person } = reply;
    if (reply.answer === "once") {
      await this.keeper.database.transaction((sql) => endAsking(sql, request.asking, { why: "approved", by }));
    } else {
      const subject = this.subjectAt(index);
      const result = await conclude(subject, await subject.judge(this.claim), { request, reply }, this.channel.signal);
      if (result?.status === "denied") return [{ ...result, index }];
      if (!result || (request.rulesSuffice && !judged.facts.budgetSpent)) return undefined;
    }
    this.answers.set(index, { request, reply: { answer: "once", by, person } });
    return undefined;
  }
}
