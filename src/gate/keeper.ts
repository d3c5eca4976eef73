import { resolveExisting } from "../analysis/site.js";
import type { Draft, Entry } from "../ledger/entry.js";
import { recording } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import { SallyportError } from "../model/errors.js";
import type { GrantScope } from "../model/policy.js";
import { redact, redactData } from "../model/redact.js";
import { visible } from "../model/text.js";
import type { Database, Transaction } from "../store/database.js";
import { grantsForCall } from "../store/grants.js";
import { deleteRecord } from "../store/records.js";
import { addRequest, type Request, removeRequest } from "../store/requests.js";
import { openSqlite } from "../store/sqlite.js";
import { repeat } from "./attempts.js";
import { type Analyser, judge } from "./judge.js";
import { draftOf, type JudgedCall, overridden, requestOf } from "./judged-call.js";
import { remember } from "./remember.js";
import { budgetKey, type Caller, gatherSituation, type Situation } from "./situation.js";
import { countUnasked, spend } from "./spending.js";
import { wakeCourier } from "./team.js";

/** A judged call that the ledger holds. Its assessment is the final one, which a race may have changed. */
export type Admission = { readonly judged: JudgedCall; readonly entry: Entry } & (
  | { readonly status: "cleared"; readonly clearance: Clearance }
  | { readonly status: "ask"; readonly request: Request }
  | { readonly status: "denied" }
);

export type Asked = Admission & { readonly status: "ask" };

/** How a question ended. `person` is false for an unattended policy, a time-out or a cancellation. */
export type Settlement = { readonly by: string; readonly person: boolean } & (
  | { readonly answer: GrantScope }
  | { readonly answer: "reject"; readonly why: string }
);

export interface AdmitOptions {
  /** Puts an ask on the queue, where `sallyport approve` and the inbox find it. */
  readonly queue?: boolean;
  /** The `id` of the proposal that the call belongs to. */
  readonly proposal?: string;
  /** Further particulars for the ledger entry. */
  readonly detail?: Draft["detail"];
}

const clear = ({ call, analysis, verdict, policy, site, env }: JudgedCall, { hash }: Entry): Clearance =>
  Object.freeze({ call, analysis, verdict, policy, site, env, entry: hash }) as unknown as Clearance;

/** A request as it is stored and sent: it keeps the call, contents too, but no token or key. */
export const storable = (request: Request): Request => ({ ...request, call: redactData(request.call) as ToolCall });

const ONLY_THE_TEAM =
  "only the team can approve this: it waits in the team's inbox, and the same call passes once it is approved";

/** Why a yes cannot stand after all. One that no person gave is counted against the budget here. */
async function obstacle(sql: Transaction, judged: JudgedCall, person: boolean): Promise<string | undefined> {
  if (judged.joined) return ONLY_THE_TEAM;
  const answers = await grantsForCall(sql, judged.verdict.fingerprint);
  if (answers.some(({ scope }) => scope === "rejection")) return "a person has meanwhile rejected this call";
  return person || (await countUnasked(sql, judged)) ? undefined : "the budget of calls without a person is spent";
}

/** The one way from a call to a clearance, for the hook, the library, the proxy and the daemon alike. */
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

  /** Records the verdict. For an allow it also spends any "once" and counts against the budget, all atomically. */
  async admit(assessed: JudgedCall, { queue, proposal, detail }: AdmitOptions = {}): Promise<Admission> {
    const admission = await recording(this.database, async (sql, append): Promise<Admission> => {
      const { attempt } = this;
      const repeated = attempt === undefined ? undefined : await repeat(sql, attempt, assessed);
      const judged = repeated?.judged ?? (await spend(sql, assessed));
      const draft = { ...draftOf(judged), attempt };
      const entry =
        repeated?.entry ?? (await append(detail ? { ...draft, detail: { ...draft.detail, ...detail } } : draft));
      const { decision, fingerprint } = judged.verdict;
      if (decision === "ask") {
        const request = requestOf(judged, proposal);
        if (queue || judged.joined) await addRequest(sql, storable(request)).then(sql.announce);
        return { status: "ask", judged, entry, request };
      }
      if (await removeRequest(sql, fingerprint, judged.caller.session)) await sql.announce();
      if (decision === "deny") return { status: "denied", judged, entry };
      return { status: "cleared", judged, entry, clearance: clear(judged, entry) };
    });
    if (assessed.joined) await wakeCourier(this.stateDir);
    return admission;
  }

  /** Records how a question that this process put has ended, and remembers the answer at its width. */
  settle(asked: Asked, settlement: Settlement): Promise<Admission & { status: "cleared" | "denied" }> {
    const { request } = asked;
    return recording(this.database, async (sql, append) => {
      const { answer, by, person } = settlement;
      const refusal = answer === "reject" ? settlement.why : await obstacle(sql, asked.judged, person);
      const verdict =
        refusal === undefined
          ? overridden(asked.judged.verdict, "allow", "approval", `approved by ${visible(by)}`)
          : overridden(asked.judged.verdict, "deny", "rejection", visible(redact(refusal)));
      const judged = { ...asked.judged, verdict };
      const lasting = refusal === undefined && (answer === "session" || answer === "always");
      const grants = lasting ? await remember(sql, append, request, answer, by) : [];
      if (refusal === undefined && person) await deleteRecord(sql, budgetKey(request));
      if (refusal !== ONLY_THE_TEAM && (await removeRequest(sql, request.fingerprint, request.session)))
        await sql.announce();
      const scope = refusal !== undefined ? undefined : grants.length > 0 ? answer : "once";
      const entry = await append({
        ...draftOf(judged, by),
        kind: "answer",
        detail: { scope, person, asked: asked.entry.seq },
      });
      if (refusal !== undefined) return { status: "denied", judged, entry };
      return { status: "cleared", judged, entry, clearance: clear(judged, entry) };
    });
  }

  /** Leave for a call that asks, where the host's own prompt still stands between that leave and the running. */
  deferToHost({ judged, entry }: Asked): Clearance {
    if (judged.joined) throw new SallyportError("approver-failed", ONLY_THE_TEAM);
    return clear(judged, entry);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
