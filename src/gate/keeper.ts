import { resolveExisting } from "../analysis/site.js";
import { grantsForCall, removeGrant } from "../approvals/grants.js";
import { addRequest, type Request, removeRequest } from "../approvals/requests.js";
import type { Draft, Entry } from "../ledger/entry.js";
import { recording } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import type { GrantScope } from "../model/policy.js";
import { redact, redactData } from "../model/redact.js";
import { visible } from "../model/text.js";
import { decide } from "../policy/decide.js";
import type { Database, Transaction } from "../store/database.js";
import { deleteRecord, getRecord, putRecord } from "../store/records.js";
import { openSqlite } from "../store/sqlite.js";
import { type Analyser, assess } from "./assess.js";
import { type Assessment, draftOf, overridden, requestOf } from "./assessment.js";
import { earlierEntry } from "./attempts.js";
import { remember, SESSION_LIFETIME_MS } from "./remember.js";
import { budgetKey, type Caller, gatherSituation, type Situation } from "./situation.js";

/** A judged call that the ledger holds. Its assessment is the final one, which a race may have changed. */
export type Admission = { readonly assessment: Assessment; readonly entry: Entry } & (
  | { readonly status: "cleared"; readonly clearance: Clearance }
  | { readonly status: "ask"; readonly request: Request }
  | { readonly status: "denied" }
);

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

const clear = ({ call, analysis, verdict, policy, site, env }: Assessment, { hash }: Entry): Clearance =>
  Object.freeze({ call, analysis, verdict, policy, site, env, entry: hash }) as unknown as Clearance;

/** A request as it is stored and sent: it keeps the call, contents too, but no token or key. */
export const storable = (request: Request): Request => ({ ...request, call: redactData(request.call) as ToolCall });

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
  async evaluate(caller: Caller, call: ToolCall, analyse?: Analyser): Promise<Assessment> {
    return assess(this.database, await this.situation(caller), call, analyse);
  }

  /** Records the verdict. For an allow it also spends any "once" and counts against the budget, all atomically. */
  admit(assessed: Assessment, { queue, proposal, detail }: AdmitOptions = {}): Promise<Admission> {
    return recording(this.database, async (sql, append): Promise<Admission> => {
      const { attempt } = this;
      const repeated = attempt === undefined ? undefined : await repeat(sql, attempt, assessed);
      const assessment = repeated?.assessment ?? (await spend(sql, assessed));
      const draft = { ...draftOf(assessment), attempt };
      const entry =
        repeated?.entry ?? (await append(detail ? { ...draft, detail: { ...draft.detail, ...detail } } : draft));
      const { decision, fingerprint } = assessment.verdict;
      if (decision === "ask") {
        const request = requestOf(assessment, proposal);
        if (queue) await addRequest(sql, storable(request)).then(sql.announce);
        return { status: "ask", assessment, entry, request };
      }
      if (await removeRequest(sql, fingerprint, assessment.caller.session)) await sql.announce();
      if (decision === "deny") return { status: "denied", assessment, entry };
      return { status: "cleared", assessment, entry, clearance: clear(assessment, entry) };
    });
  }

  /** Records how a question that this process put has ended, and remembers the answer at its width. */
  settle(
    asked: Admission & { status: "ask" },
    settlement: Settlement,
  ): Promise<Admission & { status: "cleared" | "denied" }> {
    const { request } = asked;
    return recording(this.database, async (sql, append) => {
      const rejected = (await grantsForCall(sql, request.fingerprint)).some(({ scope }) => scope === "rejection");
      const { answer, by, person } = settlement;
      const refusal =
        answer === "reject" ? settlement.why : rejected ? "a person has meanwhile rejected this call" : undefined;
      const verdict =
        refusal === undefined
          ? overridden(asked.assessment.verdict, "allow", "approval", `approved by ${visible(by)}`)
          : overridden(asked.assessment.verdict, "deny", "rejection", visible(redact(refusal)));
      const assessment = { ...asked.assessment, verdict };
      const lasting = refusal === undefined && (answer === "session" || answer === "always");
      const grants = lasting ? await remember(sql, append, request, answer, by) : [];
      if (refusal === undefined && person) await deleteRecord(sql, budgetKey(request.session));
      else if (refusal === undefined) await countUnasked(sql, assessment);
      if (await removeRequest(sql, request.fingerprint, request.session)) await sql.announce();
      const scope = refusal !== undefined ? undefined : grants.length > 0 ? answer : "once";
      const entry = await append({
        ...draftOf(assessment, by),
        kind: "answer",
        detail: { scope, person, asked: asked.entry.seq },
      });
      if (refusal !== undefined) return { status: "denied", assessment, entry };
      return { status: "cleared", assessment, entry, clearance: clear(assessment, entry) };
    });
  }

  /** Leave for a call that asks, where the host's own prompt still stands between that leave and the running. */
  deferToHost({ assessment, entry }: Admission & { status: "ask" }): Clearance {
    return clear(assessment, entry);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

/** Counts a call that passes without a person. Returns false where the budget has no room for it. */
async function countUnasked(sql: Transaction, { policy, caller }: Assessment): Promise<boolean> {
  if (policy.maxConsecutiveAuto === undefined) return true;
  const count = (await getRecord<number>(sql, budgetKey(caller.session))) ?? 0;
  if (count >= policy.maxConsecutiveAuto) return false;
  await putRecord(sql, budgetKey(caller.session), count + 1, SESSION_LIFETIME_MS);
  return true;
}

/** Takes what an allow rests on. Where a parallel call took it first, the verdict is the one without it. */
async function spend(sql: Transaction, assessment: Assessment): Promise<Assessment> {
  const { once, verdict, policy, analysis, facts, caller } = assessment;
  if (verdict.decision !== "allow") return assessment;
  if (once) {
    if (!(await removeGrant(sql, once.id)))
      return spend(sql, { ...assessment, once: undefined, verdict: once.otherwise });
    await deleteRecord(sql, budgetKey(caller.session));
    return assessment;
  }
  if (await countUnasked(sql, assessment)) return assessment;
  const spent = { ...facts, budgetSpent: true };
  return { ...assessment, facts: spent, verdict: decide(policy, analysis, spent) };
}

/** The outcome that another process reached for the same attempt, having spent and counted what it needed. */
async function repeat(
  sql: Transaction,
  attempt: string,
  assessment: Assessment,
): Promise<{ assessment: Assessment; entry: Entry } | undefined> {
  const { verdict } = assessment;
  const entry = await earlierEntry(sql, attempt, verdict.fingerprint);
  if (entry?.decision === verdict.decision) return { assessment, entry };
  const spentThere =
    entry?.decision === "allow" &&
    verdict.decision === "ask" &&
    (entry.detail?.scope === "once" || verdict.override === "budget");
  return spentThere
    ? { assessment: { ...assessment, verdict: overridden(verdict, "allow", "approval", entry.by) }, entry }
    : undefined;
}
