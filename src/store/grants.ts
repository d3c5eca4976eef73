import type { Rule, Scope } from "../model/policy.js";
import { randomId } from "../platform/hash.js";
import type { Sql } from "./database.js";
import type { Asker } from "./requests.js";

interface Given {
  readonly repository: string;
  readonly by: string;
  /** Milliseconds since 1970. With none it holds until it is revoked. */
  readonly expires?: number;
  /** Set on a joined machine's copy of a grant that its team holds. */
  readonly team?: { readonly id: string; readonly created: number };
}

interface ForCall {
  readonly fingerprint: string;
  readonly summary: string;
  /** Whose asking was answered. With none it holds for whoever makes the call. */
  readonly asker?: Asker;
}

/** What a person has said, before it is stored. */
export type GrantTerms = Given &
  (
    | { readonly scope: "always"; readonly rule: Scope; readonly digest?: string }
    | { readonly scope: "session"; readonly rule: Scope; readonly digest?: string; readonly session: string }
    /** `asked` holds a key for each effect that the person was shown. */
    | (ForCall & { readonly scope: "once"; readonly asked: readonly string[] })
    | (ForCall & { readonly scope: "rejection"; readonly note?: string })
  );

export type Grant = GrantTerms & { readonly id: string; readonly created: number };

/** An approval or a rejection of one exact call. */
export type CallGrant = Extract<Grant, ForCall>;

const repositorySubject = (repository: string): string => JSON.stringify(repository);

async function select(sql: Sql, subject?: string): Promise<Grant[]> {
  const rows = await sql.all<{ body: string }>(
    `SELECT body FROM grants WHERE (expires IS NULL OR expires > ?)${subject === undefined ? "" : " AND subject = ?"}`,
    subject === undefined ? [Date.now()] : [Date.now(), subject],
  );
  return rows.map(({ body }) => JSON.parse(body));
}

/** Everything that still holds, oldest first. */
export const listGrants = async (sql: Sql): Promise<Grant[]> =>
  (await select(sql)).sort((a, b) => a.created - b.created);

/** A rejection given by fingerprint alone belongs to no repository, and so holds in each. */
export const holdsIn = (grant: Grant, repository: string): boolean =>
  grant.repository === repository || grant.repository === "";

/** The approvals and rejections of one exact call. */
export const grantsForCall = (sql: Sql, fingerprint: string): Promise<CallGrant[]> =>
  select(sql, fingerprint) as Promise<CallGrant[]>;

/** Text that changes whenever a grant is given, spent or revoked. */
export const grantsMark = async (sql: Sql): Promise<string> =>
  (await listGrants(sql)).map(({ id, created }) => `${id}@${created}`).join();

let lastRead: { readonly asked: string; readonly bodies: string; readonly rules: readonly Rule[] } | undefined;

/** The remembered answers that hold in a repository and a session, as allow rules. */
export async function grantedRules(
  sql: Sql,
  repository: string,
  session: string,
  joined: boolean,
): Promise<readonly Rule[]> {
  // A thousand grants come far quicker as one text, which need be parsed only if it has changed.
  const [row] = await sql.all<{ bodies: string | null }>(
    "SELECT string_agg(body, ',') AS bodies FROM grants WHERE (expires IS NULL OR expires > ?) AND subject = ?",
    [Date.now(), repositorySubject(repository)],
  );
  const [asked, bodies] = [`${joined} ${session}`, row?.bodies ?? ""];
  if (lastRead?.asked === asked && lastRead.bodies === bodies) return lastRead.rules;
  const rules: Rule[] = [];
  for (const grant of JSON.parse(`[${bodies}]`) as Grant[]) {
    if (!("rule" in grant) || (grant.scope === "session" && grant.session !== session) || (joined && !grant.team))
      continue;
    const { id, scope, digest, by, rule } = grant;
    rules.push({
      action: rule.action,
      pattern: rule.pattern,
      source: `${scope} grant ${id}, by ${by}`,
      grant: { id, scope, digest },
    });
  }
  lastRead = { asked, bodies, rules };
  return rules;
}

/** What makes two grants the same, so that the later takes the earlier's place. */
const identity = (terms: GrantTerms): string =>
  JSON.stringify([
    terms.scope,
    terms.team?.id,
    "rule" in terms && [terms.rule.action, terms.rule.pattern],
    "session" in terms && terms.session,
    "asker" in terms && terms.asker?.asking,
  ]);

const subjectOf = (terms: GrantTerms): string =>
  "rule" in terms ? repositorySubject(terms.repository) : terms.fingerprint;

async function store(sql: Sql, terms: GrantTerms, id = randomId(5)): Promise<Grant> {
  const grant: Grant = { ...terms, id, created: Date.now() };
  await sql.run("DELETE FROM grants WHERE id = ? OR expires <= ?", [grant.id, grant.created]);
  await sql.run("INSERT INTO grants (id, subject, expires, body) VALUES (?, ?, ?, ?)", [
    grant.id,
    subjectOf(grant),
    grant.expires ?? null,
    JSON.stringify(grant),
  ]);
  return grant;
}

export async function addGrant(sql: Sql, terms: GrantTerms): Promise<Grant> {
  // An asking takes a "once" for each run that it showed.
  if (terms.scope === "once" && terms.asker) return store(sql, terms);
  const earlier = (await select(sql, subjectOf(terms))).find((grant) => identity(grant) === identity(terms));
  return store(sql, terms, earlier?.id);
}

/** Drops the unused approvals of an asking, or those of one of its calls. */
export async function removeOnces(
  sql: Sql,
  { asking, fingerprint }: { readonly asking: string; readonly fingerprint?: string },
): Promise<void> {
  for (const grant of await select(sql, fingerprint)) {
    if (grant.scope === "once" && grant.asker?.asking === asking) await removeGrant(sql, grant.id);
  }
}

/** Whether it was still there. Of several callers that race, one gets true. */
export const removeGrant = async (sql: Sql, id: string): Promise<boolean> =>
  (await sql.run("DELETE FROM grants WHERE id = ?", [id])) > 0;
