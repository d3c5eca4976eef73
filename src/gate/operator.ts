import { recording } from "../ledger/ledger.js";
import { SallyportError, usage } from "../model/errors.js";
import { GRANT_SCOPES, type GrantScope, ruleText } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import { TIERS, type Tier } from "../model/tier.js";
import { parseScope, whyNeverMatches } from "../policy/scope.js";
import type { Database, Sql } from "../store/database.js";
import { type Grant, listGrants, removeGrant } from "../store/grants.js";
import { membershipOf } from "../store/membership.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";
import { endAsking, findRequests, type Request } from "../store/requests.js";
import {
  answerDraft,
  approveRequest,
  FINGERPRINT,
  notWaiting,
  ofOneAsking,
  readName,
  rejectCall,
  rejectRequest,
  requestsNamed,
} from "./answering.js";
import { giveGrant, grantDraft, SESSION_LIFETIME_MS } from "./remember.js";
import { repositoryTierKey, sessionTierKey, trustKey } from "./situation.js";

const PREFIX = /^[\da-f]{6,32}$/;

interface AnswerOptions {
  /** The request, where the caller knows of one that is not on the queue, as after a dry evaluation. */
  readonly unqueued?: Request;
}

interface ApproveTerms extends AnswerOptions {
  readonly scope?: GrantScope;
  readonly lifetimeMs?: number;
  /** The session that is meant, where several wait on the call. */
  readonly session?: string;
  /** The session that now makes the held call, where its run has been resumed in another. */
  readonly resumedIn?: string;
}

interface Approved {
  readonly requests: readonly Request[];
  readonly grants: readonly Grant[];
  /** The call is in its proposal more than once, and further runs still wait. */
  readonly waits: boolean;
}

const REPEATS_MS = 60 * 60 * 1000;

/** A rule has settled every run of a call, and whoever answers a proposal's offenders will name it so often again. */
const repeatsKey = (name: string): RecordKey<number> => ["runs-settled", name];
const expiry = (lifetimeMs: number | undefined): number | undefined => lifetimeMs && Date.now() + lifetimeMs;

async function takeRepeat(sql: Sql, name: string): Promise<boolean> {
  const left = (await getRecord(sql, repeatsKey(name))) ?? 0;
  if (left > 0) await putRecord(sql, repeatsKey(name), left - 1, REPEATS_MS);
  return left > 0;
}

async function requireAuthority(sql: Sql): Promise<void> {
  const team = await membershipOf(sql);
  if (team) throw usage(`This machine is joined to a team. Answer in its inbox: ${team.url}`);
}

/** What a person does to the gate. Each act is a ledger entry in that person's name, and holds from the next call. */
export class Operator {
  constructor(
    private readonly database: Database,
    private readonly by: string,
  ) {}

  pending(): Promise<Request[]> {
    return findRequests(this.database);
  }

  grants(): Promise<Grant[]> {
    return listGrants(this.database);
  }

  /** Approves one run of the call that `name` stands for. An asking's id alone approves all that the asking holds. */
  approve(
    name: string,
    { scope = "once", lifetimeMs, unqueued, session, resumedIn }: ApproveTerms = {},
  ): Promise<Approved> {
    return recording(this.database, async (sql, append) => {
      await requireAuthority(sql);
      if (!GRANT_SCOPES.includes(scope)) throw usage(`"${scope}" is not a scope. Use once, session or always.`);
      const queued = ofOneAsking(await requestsNamed(sql, name), session);
      const isQueued = queued.length > 0;
      const requests = isQueued || !unqueued ? queued : [unqueued];
      if (requests.length === 0 && !(await takeRepeat(sql, name))) throw await notWaiting(sql, name);

      const isWhole = readName(name).fingerprint === undefined;
      const grants: Grant[] = [];
      let waits = false;
      for (const request of requests) {
        const yes = { by: this.by, scope, expires: expiry(lifetimeMs), runs: isWhole ? request.runs : 1, isQueued };
        const approved = await approveRequest(sql, append, { ...request, session: resumedIn ?? request.session }, yes);
        grants.push(...approved.grants);
        waits ||= approved.waits;
        if (!waits && yes.runs < request.runs) await putRecord(sql, repeatsKey(name), request.runs - 1, REPEATS_MS);
      }
      return { requests, grants, waits };
    });
  }

  /**
   * Given an asking's id, refuses what that asking holds to the session that asked. Given a fingerprint alone, refuses
   * that exact call to everyone until it is revoked; with a whole one, the call need not be waiting.
   */
  reject(name: string, { note, unqueued }: AnswerOptions & { readonly note?: string } = {}): Promise<Grant[]> {
    const { by } = this;
    const said = note ? redact(note) : undefined;
    return recording(this.database, async (sql, append) => {
      const requests = await requestsNamed(sql, name);
      const request = requests.at(-1) ?? unqueued;
      if (!request && !FINGERPRINT.test(name)) throw await notWaiting(sql, name);
      if (readName(name).asking === undefined)
        return [await rejectCall(sql, append, request?.fingerprint ?? name, request, by, said)];
      const grants: Grant[] = [];
      for (const each of requests) grants.push(await rejectRequest(sql, append, each, by, said));
      return grants;
    });
  }

  /** Says no to a held call for this time only. It may ask again. */
  decline(request: Request): Promise<void> {
    const { by } = this;
    return recording(this.database, async (sql, append) => {
      await endAsking(sql, request.asking, { why: "rejected", by });
      await append(answerDraft(request, by, "deny"));
    });
  }

  /** Allows a rule in a repository: for one session, or for all. */
  async grant(
    text: string,
    terms: { readonly repository: string; readonly session?: string; readonly lifetimeMs?: number },
  ): Promise<Grant> {
    const rule = parseScope(text);
    if ("problem" in rule) throw usage(redact(rule.problem));
    const never = whyNeverMatches(rule);
    if (never) throw usage(`${redact(text)} could never match: ${never}.`);
    if (redact(text) !== text) throw usage("That rule holds a secret. Put a * in its place.");
    await requireAuthority(this.database);
    const { repository, session, lifetimeMs } = terms;
    const given = { rule, repository, by: this.by };
    return recording(this.database, (sql, append) =>
      giveGrant(
        sql,
        append,
        session === undefined
          ? { ...given, scope: "always", expires: expiry(lifetimeMs) }
          : { ...given, scope: "session", session, expires: expiry(lifetimeMs ?? SESSION_LIFETIME_MS) },
      ),
    );
  }

  /** Takes back grants and rejections: by id, by fingerprint, or by rule (in `repository`, where one is given). */
  revoke(what: string, repository?: string): Promise<Grant[]> {
    const scope = parseScope(what);
    const isNamed = (grant: Grant): boolean => {
      if (grant.id === what) return true;
      if ("fingerprint" in grant) return PREFIX.test(what) && grant.fingerprint.startsWith(what);
      return (
        !("problem" in scope) &&
        ruleText(grant.rule) === ruleText(scope) &&
        grant.repository === (repository ?? grant.repository)
      );
    };
    return recording(this.database, async (sql, append) => {
      const named = (await listGrants(sql)).filter(isNamed);
      if (named.length === 0)
        throw new SallyportError("not-found", visible(`There is no grant ${what}. "sallyport grants" lists them.`));
      for (const grant of named) {
        await removeGrant(sql, grant.id);
        await append(grantDraft("revoke", grant, this.by));
      }
      await sql.announce();
      return named;
    });
  }

  /** Sets the tier of a repository, or of one session, in place of the policy's. Undefined goes back to the policy's. */
  setTier(
    tier: Tier | undefined,
    { repository, session }: { readonly repository: string; readonly session?: string },
  ): Promise<void> {
    const key = session === undefined ? repositoryTierKey(repository) : sessionTierKey(session);
    return recording(this.database, async (sql, append) => {
      if (tier !== undefined && !TIERS.includes(tier)) throw usage(`"${tier}" is not a tier. Use ${TIERS.join(", ")}.`);
      const { seq } = await append({
        kind: "tier",
        by: this.by,
        workspace: repository,
        session,
        detail: { tier: tier ?? null },
      });
      if (tier === undefined) await deleteRecord(sql, key);
      else await putRecord(sql, key, { tier, seq });
      await sql.announce();
    });
  }

  /** Believes the repository's policy file for as long as it has this hash. */
  trust(repository: string, file: string, hash: string): Promise<void> {
    return recording(this.database, async (sql, append) => {
      await putRecord(sql, trustKey(repository), hash);
      await append({ kind: "trust", by: this.by, workspace: repository, detail: { file, hash } });
      await sql.announce();
    });
  }
}
