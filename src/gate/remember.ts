import type { Draft } from "../ledger/entry.js";
import type { Append } from "../ledger/ledger.js";
import { ruleText } from "../model/policy.js";
import { parseScope } from "../policy/scope.js";
import type { Transaction } from "../store/database.js";
import { addGrant, type Grant, type GrantTerms } from "../store/grants.js";
import type { Request } from "../store/requests.js";

/** Hosts do not say when a session ends, so what belongs to one lapses after this long. */
export const SESSION_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

/** The ledger entry for giving or taking back a grant. */
export function grantDraft(kind: "grant" | "revoke", grant: Grant, by: string): Draft {
  const { id, scope, expires, repository } = grant;
  return {
    kind,
    by,
    workspace: repository,
    ...("session" in grant && { session: grant.session }),
    ...("fingerprint" in grant && { fingerprint: grant.fingerprint }),
    detail: { id, scope, expires, ...("rule" in grant && { rule: ruleText(grant.rule) }) },
  };
}

/** Stores a grant for a rule, together with its ledger entry. */
export async function giveGrant(sql: Transaction, append: Append, terms: GrantTerms): Promise<Grant> {
  const grant = await addGrant(sql, terms);
  await append(grantDraft("grant", grant, terms.by));
  await sql.announce();
  return grant;
}

/** Saves the rules that the person was shown with the request. */
export async function remember(
  sql: Transaction,
  append: Append,
  { rules, effects, repository, session }: Request,
  scope: "session" | "always",
  by: string,
  expires?: number,
): Promise<Grant[]> {
  const grants: Grant[] = [];
  for (const rule of rules.map(parseScope)) {
    if ("problem" in rule) continue;
    const digest = rule.action === "mcp" ? effects.find((effect) => effect.kind === "tool")?.digest : undefined;
    const terms = { rule, digest, repository, by, expires };
    const lapses = expires ?? Date.now() + SESSION_LIFETIME_MS;
    grants.push(
      await giveGrant(
        sql,
        append,
        scope === "always" ? { ...terms, scope } : { ...terms, scope, session, expires: lapses },
      ),
    );
  }
  return grants;
}
