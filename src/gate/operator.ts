import { type Draft, recordedCall } from "../ledger/entry.js";
import { recording } from "../ledger/ledger.js";
import type { ParsedCall } from "../model/call.js";
import { SallyportError, usage } from "../model/errors.js";
import { type GrantScope, ruleText } from "../model/policy.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import { TIERS, type Tier } from "../model/tier.js";
import { parseScope } from "../policy/scope.js";
import type { Database, Sql } from "../store/database.js";
import { addGrant, addOnces, type Grant, grantsForCall, listGrants, removeGrant } from "../store/grants.js";
import { outlineOf, runsOf } from "../store/outlines.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";
import { findRequests, listRequests, REQUEST_LIFETIME_MS, type Request, removeRequest } from "../store/requests.js";
import { giveGrant, grantDraft, remember, SESSION_LIFETIME_MS } from "./remember.js";
import { budgetKey, repositoryTierKey, sessionTierKey, type TierRecord, trustKey } from "./situation.js";
import { membershipOf } from "./team.js";

const FINGERPRINT = /^[\da-f]{32}$/;
const PREFIX = /^[\da-f]{6,32}$/;
const SCOPES: readonly string[] = ["once", "session", "always"] satisfies GrantScope[];

interface AnswerOptions {
  /** The request, where the caller knows of one that is not on the queue, as after a dry evaluation. */
  readonly unqueued?: Request;
}

interface ApprovalTerms extends AnswerOptions {
  readonly scope?: GrantScope;
  readonly lifetimeMs?: number;
  /** How many runs the person was shown, where one answer is for them all. */
  readonly runs?: number;
}

/** A rule has settled every run of a call, and whoever answers its proposal's offenders in turn will name it again. */
interface Repeats {
  readonly request: Request;
  readonly left: number;
}

const REPEATS_MS = 60 * 60 * 1000;

const repeatsKey = (fingerprint: string): RecordKey => ["repeats", fingerprint];
const runsWaiting = async (sql: Sql, request: Request): Promise<number> =>
  runsOf(request.fingerprint, await outlineOf(sql, request));
const expiry = (lifetimeMs: number | undefined): number | undefined => lifetimeMs && Date.now() + lifetimeMs;

/** The requests for the one call that a fingerprint, or its start, names. */
async function requestsNamed(sql: Sql, id: string, unqueued: Request | undefined): Promise<Request[]> {
  if (String(id).startsWith("permission:")) throw usage("That is a proposal's id. Answer each of its fingerprints.");
  const found = PREFIX.test(id) ? await findRequests(sql, id) : [];
  if (new Set(found.map(({ fingerprint }) => fingerprint)).size > 1)
    throw usage(`Several requests start with ${id}. Give more of it.`);
  return found.length > 0 || unqueued?.fingerprint !== id ? found : [unqueued];
}

async function requireAuthority(sql: Sql): Promise<void> {
  const team = await membershipOf(sql);
  if (team) throw usage(`This machine is joined to a team. Answer in its inbox: ${team.url}`);
}

const notWaiting = (id: string): SallyportError =>
  new SallyportError("not-found", visible(`No request ${id} is waiting. "sallyport pending" lists those that are.`));

const aboutRequest = ({ agent, session, workspace, fingerprint, call, effects }: Request): Partial<Draft> => ({
  agent,
  session,
  workspace,
  fingerprint,
  call: recordedCall(call as ParsedCall),
  effects,
});

/** What a person does to the gate. Each act is a ledger entry in that person's name, and holds from the next call. */
export class Operator {
  constructor(
    private readonly database: Database,
    private readonly by: string,
  ) {}

  pending(): Promise<Request[]> {
    return listRequests(this.database);
  }

  grants(): Promise<Grant[]> {
    return listGrants(this.database);
  }

  /**
   * Approves a waiting call. Where no rule can cover it, a wider scope still lets it through once. A call that its
   * proposal makes several times takes an approval for each run, and `waits` until it has them all.
   */
  approve(
    id: string,
    { scope = "once", lifetimeMs, unqueued, runs }: ApprovalTerms = {},
  ): Promise<{ request: Request; grants: Grant[]; waits: boolean }> {
    const { by } = this;
    return recording(this.database, async (sql, append) => {
      await requireAuthority(sql);
      if (!SCOPES.includes(scope)) throw usage(`"${scope}" is not a scope. Use once, session or always.`);
      const repeats = FINGERPRINT.test(id) ? await getRecord<Repeats>(sql, repeatsKey(id)) : undefined;
      const requests = await requestsNamed(sql, id, unqueued ?? repeats?.request);
      const request = requests.at(-1);
      if (!request) throw notWaiting(id);
      const { fingerprint, repository, summary, asked } = request;
      const rejection = (await grantsForCall(sql, fingerprint)).find((grant) => grant.scope === "rejection");
      if (rejection) throw usage(`That call stands rejected. Run "sallyport revoke ${rejection.id}" first.`);

      const grants: Grant[] = [];
      for (const each of scope === "session" ? requests : [request]) {
        if (scope !== "once")
          grants.push(
            ...(await remember(sql, append, { ...request, session: each.session }, scope, by, expiry(lifetimeMs))),
          );
      }
      const remembered = grants.length > 0;
      const most = runs ?? (request === repeats?.request ? repeats.left : await runsWaiting(sql, request));
      let waits = false;
      await deleteRecord(sql, repeatsKey(fingerprint));
      if (!remembered || !request.rulesSuffice) {
        const expires = expiry(lifetimeMs ?? REQUEST_LIFETIME_MS);
        const terms = { scope: "once", fingerprint, summary, asked, repository, by, expires } as const;
        const { added, held } = await addOnces(sql, terms, { more: runs ?? 1, most });
        grants.push(...added);
        waits = held < most;
      } else if (runs === undefined && most > 1) {
        await putRecord(sql, repeatsKey(fingerprint), { request, left: most - 1 } satisfies Repeats, REPEATS_MS);
      }
      for (const each of requests) await deleteRecord(sql, budgetKey(each));
      if (!waits) await removeRequest(sql, fingerprint);
      const detail = { scope: remembered ? scope : "once", person: true };
      await append({ kind: "answer", by, decision: "allow", ...aboutRequest(request), detail });
      await sql.announce();
      return { request, grants, waits };
    });
  }

  /** A standing rejection of one exact call. Given a whole fingerprint, the call need not be waiting. */
  reject(id: string, { note, unqueued }: AnswerOptions & { readonly note?: string } = {}): Promise<Grant> {
    const { by } = this;
    return recording(this.database, async (sql, append) => {
      const request = (await requestsNamed(sql, id, unqueued)).at(-1);
      if (!request && !FINGERPRINT.test(id)) throw notWaiting(id);
      const { fingerprint = id, repository = "", summary = "" } = request ?? {};
      for (const earlier of await grantsForCall(sql, fingerprint)) await removeGrant(sql, earlier.id);
      const said = note ? redact(note) : undefined;
      const grant = await addGrant(sql, { scope: "rejection", fingerprint, summary, note: said, repository, by });
      await removeRequest(sql, fingerprint);
      const detail = { id: grant.id, scope: "rejection", note: said, person: true };
      await append({
        kind: "answer",
        by,
        decision: "deny",
        fingerprint,
        ...(request && aboutRequest(request)),
        detail,
      });
      await sql.announce();
      return grant;
    });
  }

  /** Allows a rule in a repository: for one session, or for all. */
  async grant(
    text: string,
    terms: { readonly repository: string; readonly session?: string; readonly lifetimeMs?: number },
  ): Promise<Grant> {
    const rule = parseScope(text);
    if ("problem" in rule) throw usage(redact(rule.problem));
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
      else await putRecord(sql, key, { tier, seq } satisfies TierRecord);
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
