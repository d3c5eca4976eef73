import type { Rule, Scope } from "../model/policy.js";
import { randomId } from "../platform/hash.js";
import type { Sql } from "./database.js";

interface Given {
  readonly repository: string;
  readonly by: string;
  /** Milliseconds since 1970. With none it holds until it is revoked. */
  readonly expires?: number;
  /** Set on a joined machine's copy of a grant that its team holds. */
  readonly team?: { readonly id: string; readonly created: number };
}

/** What a person has said, before it is stored. */
export type GrantTerms = Given &
  (
    | { readonly scope: "always"; readonly rule: Scope; readonly digest?: string }
    | { readonly scope: "session"; readonly rule: Scope; readonly digest?: string; readonly session: string }
    /** `asked` holds a key for each effect that the person was shown. */
    | {
        readonly scope: "once";
        readonly fingerprint: string;
        readonly summary: string;
        readonly asked: readonly string[];
      }
    | { readonly scope: "rejection"; readonly fingerprint: string; readonly summary: string; readonly note?: string }
  );

export type Grant = GrantTerms & { readonly id: string; readonly created: number };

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
export const grantsForCall = (sql: Sql, fingerprint: string): Promise<Grant[]> => select(sql, fingerprint);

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
  const earlier = (await select(sql, subjectOf(terms))).find((grant) => identity(grant) === identity(terms));
  return store(sql, terms, earlier?.id);
}

/**
 * Approves `more` further runs of one call, each a "once" of its own, so that at most `most` are approved in all.
 * Earlier ones for other effects go, since a call that met one of them would ask.
 */
export async function addOnces(
  sql: Sql,
  terms: GrantTerms & { readonly scope: "once" },
  { more, most }: { readonly more: number; readonly most: number },
): Promise<{ added: Grant[]; held: number }> {
  let held = 0;
  for (const grant of await grantsForCall(sql, terms.fingerprint)) {
    if (grant.scope !== "once" || grant.team) continue;
    if (held < most - more && terms.asked.every((key) => grant.asked.includes(key))) held += 1;
    else await removeGrant(sql, grant.id);
  }
  const added: Grant[] = [];
  while (added.length < more) added.push(await store(sql, terms));
  return { added, held: held + more };
}

/** Whether it was still there. Of several callers that race, one gets true. */
export const removeGrant = async (sql: Sql, id: string): Promise<boolean> =>
  (await sql.run("DELETE FROM grants WHERE id = ?", [id])) > 0;
