import { resolveExisting } from "../analysis/site.js";
import type { Entry } from "../ledger/entry.js";
import { type Append, recording } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import type { Database, Transaction } from "../store/database.js";
import { grantsForCall, removeOnces } from "../store/grants.js";
import { earlierRequests, endAsking, endingOf, type Request } from "../store/requests.js";
import { openSqlite } from "../store/sqlite.js";
import { type Asked, type AskingTerms, putQuestion } from "./asking.js";
import { repeat } from "./attempts.js";
import { type Answered, type Reply, unanswered } from "./channels/channel.js";
import { wakeCourier } from "./channels/courier.js";
import { type Claim, rejectionAmong } from "./claim.js";
import { type Analyser, judge } from "./judge.js";
import { decidedWith, draftOf, type JudgedCall } from "./judged-call.js";
import { pendingMessage, refusalMessage } from "./messages.js";
import { remember } from "./remember.js";
import { type Caller, gatherSituation, type Situation } from "./situation.js";
import { spend, spendBudget } from "./spending.js";

/** How a call came out of the gate, once the ledger holds it. Each `message` is for the model. */
export type ClearResult = Cleared | Refused | Held;

interface Cleared {
  readonly status: "cleared";
  readonly judged: JudgedCall;
  readonly clearance: Clearance;
}

export interface Refused {
  readonly status: "denied";
  readonly judged: JudgedCall;
  readonly message: string;
}

export interface Held {
  readonly status: "pending";
  readonly judged: JudgedCall;
  readonly message: string;
  readonly request: Request;
  /** Leave to run the call, where the host's own prompt still stands before the running. */
  readonly provisional?: Clearance;
}

export interface AdmitTerms extends Partial<AskingTerms> {
  /** A stored "once" is left for the next time. */
  readonly preview?: boolean;
}

const clearanceOf = (
  { call, analysis, verdict, policy, site, env, caller }: JudgedCall,
  { hash }: Entry,
): Clearance => {
  const { agent, session } = caller;
  return Object.freeze({
    call,
    analysis,
    verdict,
    policy,
    site,
    env,
    agent,
    session,
    entry: hash,
  }) as unknown as Clearance;
};

const resultOf = (judged: JudgedCall, entry: Entry): Cleared | Refused =>
  judged.verdict.decision === "allow"
    ? { status: "cleared", judged, clearance: clearanceOf(judged, entry) }
    : { status: "denied", judged, message: refusalMessage(judged) };

const held = ({ judged, request, entry }: Asked, { route }: AskingTerms): Held => ({
  status: "pending",
  judged,
  request,
  message: pendingMessage(judged, request),
  ...(route.to === "host" && { provisional: clearanceOf(judged, entry) }),
});

/** A yes, or the refusal that it becomes where it cannot stand after all. */
async function standing(sql: Transaction, judged: JudgedCall, { request, reply }: Answered): Promise<Reply> {
  if (reply.answer === "reject") return reply;
  const isRejected =
    rejectionAmong(await grantsForCall(sql, request.fingerprint), request) ||
    (await endingOf(sql, request.asking))?.why === "rejected";
  if (isRejected) return unanswered("rejected", "a person has meanwhile rejected this call", reply.by);
  if (await spendBudget(sql, judged, reply.person)) return reply;
  return unanswered("failed", "the budget of calls without a person is spent", reply.by);
}

/** The store as the gate uses it. Each method that writes is one transaction, which settles the races between calls. */
export class Keeper {
  constructor(
    readonly database: Database,
    readonly stateDir: string,
    private readonly attempt?: string,
  ) {}

  /** A keeper for one hook call, which records nothing that another process has recorded for the same attempt. */
  forAttempt(attempt: string): Keeper {
    return new Keeper(this.database, this.stateDir, attempt);
  }

  /** Over the SQLite store in `stateDir`. A `dry` keeper only judges, and creates no store. */
  static async open(stateDir: string, options?: { readonly dry?: boolean }): Promise<Keeper> {
    return new Keeper(await openSqlite(stateDir, options), resolveExisting(stateDir));
  }

  /** The policy and the site as they are now. */
  situation(caller: Caller): Promise<Situation> {
    return gatherSituation(this.database, this.stateDir, caller);
  }

  /** Judges a call. It records nothing and spends nothing. */
  async evaluate(caller: Caller, call: ToolCall, analyse?: Analyser): Promise<JudgedCall> {
    return judge(this.database, await this.situation(caller), call, analyse);
  }

  /**
   * Records a verdict. An allow spends what it rests on, and an ask is put on its route, the queue unless one is
   * given. Undefined where a parallel call spent that first: nothing is recorded, and the call must be judged again.
   */
  admit(given: JudgedCall, { route = { to: "queue" }, ...terms }: AdmitTerms = {}): Promise<ClearResult | undefined> {
    const { attempt } = this;
    const { claim, proposal, preview } = terms;
    return this.recording(given, async (sql, plainAppend) => {
      const repeated = attempt === undefined ? undefined : await repeat(sql, attempt, given);
      const append: Append = async (draft) => repeated?.entry ?? plainAppend({ ...draft, attempt });
      const judged = repeated?.judged ?? given;
      const { decision, fingerprint } = judged.verdict;
      if (decision === "ask") {
        const asked = await putQuestion(sql, append, [judged], { route, ...terms });
        return asked.map((each) => held(each, { route }))[0];
      }
      const spends = decision === "allow" && !repeated && !(preview && judged.facts.approval);
      if (spends && !(await spend(sql, judged))) return undefined;
      const own = { session: judged.caller.session, list: claim?.list, fingerprint };
      for (const { asking } of await earlierRequests(sql, own, claim?.askings))
        await endAsking(sql, asking, { why: "moot" });
      const draft = draftOf(judged);
      const detail = proposal && { ...draft.detail, proposal: proposal.id };
      return resultOf(judged, await append(detail ? { ...draft, detail } : draft));
    });
  }

  /** Records the calls of a proposal that ask, as one asking. */
  ask(calls: readonly JudgedCall[], terms: AskingTerms): Promise<Held[]> {
    return this.recording(calls[0], async (sql, append) =>
      (await putQuestion(sql, append, calls, terms)).map((asked) => held(asked, terms)),
    );
  }

  /** Records how a question has ended, and saves the rules of a wider yes. */
  settle(asking: JudgedCall, answered: Answered): Promise<Cleared | Refused> {
    const { request } = answered;
    return this.recording(asking, async (sql, append) => {
      const reply = await standing(sql, asking, answered);
      const { answer, by, person } = reply;
      const judged = decidedWith(
        asking,
        answer === "reject"
          ? { approval: undefined, refusal: visible(redact(reply.why)) }
          : { approval: { by, asked: request.asked } },
      );
      const grants =
        answer === "session" || answer === "always" ? await remember(sql, append, request, answer, by) : [];
      // Where the same asking was also approved in the inbox, that is still one run.
      await removeOnces(sql, request);
      await endAsking(sql, request.asking, { why: answer === "reject" ? reply.ending : "approved", by });
      const scope = answer === "reject" ? undefined : grants.length > 0 ? answer : "once";
      const detail = { scope, person, asked: request.seq, asking: request.asking };
      return resultOf(judged, await append({ ...draftOf(judged, by), kind: "answer", detail }));
    });
  }

  /** Ends the askings that a call waited on, now that it is over, and drops their unused approvals. */
  async release({ askings = [] }: Claim): Promise<void> {
    if (askings.length === 0) return;
    await this.database.transaction(async (sql) => {
      for (const asking of askings) {
        await endAsking(sql, asking, { why: "cancelled" });
        await removeOnces(sql, { asking });
      }
    });
  }

  close(): Promise<void> {
    return this.database.close();
  }

  /** On a joined machine, the courier then carries what was recorded to the team. */
  private async recording<Result>(
    about: JudgedCall | undefined,
    body: (sql: Transaction, append: Append) => Promise<Result>,
  ): Promise<Result> {
    const result = await recording(this.database, body);
    if (about?.facts.joined) await wakeCourier(this.stateDir);
    return result;
  }
}
