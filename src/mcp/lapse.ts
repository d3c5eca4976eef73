import { type Listing, listingKey } from "../discovery/stored.js";
import { grantDraft } from "../gate/remember.js";
import { recording } from "../ledger/ledger.js";
import type { Site } from "../model/site.js";
import { covers } from "../policy/match.js";
import type { Database } from "../store/database.js";
import { type Grant, listGrants, removeGrant } from "../store/grants.js";
import { getRecord, putRecord } from "../store/records.js";

const BY = "mcp: the tool's description or schema changed";

/**
 * Records each tool's digest, and revokes the grants that cover one that has changed. A grant from a question
 * carries its digest, but one from `sallyport grant` or from a hook has none, and only this makes it lapse.
 */
export function lapseGrants(database: Database, site: Site, server: string, seen: Listing): Promise<void> {
  const key = listingKey(site.repository, server);
  return recording(database, async (sql, append) => {
    const digests = new Map((await getRecord(sql, key)) ?? []);
    const changed = new Set<string>();
    for (const [name, digest] of seen) {
      if ((digests.get(name) ?? digest) !== digest) changed.add(name);
      digests.set(name, digest);
    }
    await putRecord(sql, key, [...digests]);
    const hasLapsed = (grant: Grant): boolean =>
      "rule" in grant &&
      grant.repository === site.repository &&
      [...changed].some((name) => covers(site, { ...grant.rule, source: "" }, { kind: "tool", server, name }));
    for (const grant of changed.size > 0 ? (await listGrants(sql)).filter(hasLapsed) : []) {
      await removeGrant(sql, grant.id);
      await append(grantDraft("revoke", grant, BY));
      await sql.announce();
    }
  });
}
