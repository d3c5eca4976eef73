import * as v from "valibot";
import { listTools } from "../../discovery/stored.js";
import { repositoryTierKey, sessionTierKey } from "../../gate/situation.js";
import { LIMITS } from "../../model/call.js";
import { usage } from "../../model/errors.js";
import { listGrants } from "../../store/grants.js";
import { listRecords } from "../../store/records.js";
import { describeEffects } from "../cards.js";
import type { Daemon } from "../daemon.js";
import { wireOutcome } from "../history.js";
import type { Permissions } from "../protocol.js";
import type { Handlers } from "../rpc.js";
import { expectGrant, expectTier } from "../sessions.js";
import { operatorFor } from "./answers.js";
import { DONE, lifetimeMs, none, path, session, text, tier } from "./fields.js";

type Names = `permission.${"list" | "grant" | "revoke" | "set_tier" | "try"}` | "tools.list";

const place = { session: v.optional(session), repository: v.optional(path) };

async function permissionsOf({ keeper, caller }: Daemon): Promise<Permissions> {
  const { database } = keeper;
  const { policy, site } = await keeper.situation(caller);
  const ofRepositories = await listRecords(database, repositoryTierKey);
  const ofSessions = await listRecords(database, sessionTierKey);
  return {
    repository: site.repository,
    tier: policy.tier,
    mode: policy.mode,
    policyFiles: site.policyFiles,
    tiers: [
      ...ofRepositories.map(({ name, value }) => ({ repository: name, tier: value.tier })),
      ...ofSessions.map(({ name, value }) => ({ session: name, tier: value.tier })),
    ],
    grants: await listGrants(database),
  };
}

/** How a person sees and changes what is allowed. A misspelt limit is refused, since without it more would be given. */
export function permissionMethods(daemon: Daemon): Handlers<Names> {
  const { keeper, caller, site } = daemon;
  const { database } = keeper;
  return {
    "permission.list": { params: none, run: () => permissionsOf(daemon) },
    "permission.grant": {
      params: v.strictObject({
        rule: text(4096),
        scope: v.optional(v.picklist(["session", "always"])),
        lifetimeMs,
        ...place,
      }),
      async run({ rule, scope, session, repository = site.repository, lifetimeMs }, visit) {
        if (scope !== undefined && (scope === "session") !== (session !== undefined)) {
          throw usage('The scope "session" needs a session, and "always" takes none.');
        }
        if (session !== undefined) await database.transaction((sql) => expectGrant(sql, session));
        return operatorFor(daemon, visit).grant(rule, { repository, session, lifetimeMs });
      },
    },
    "permission.revoke": {
      params: v.object({ id: text(4096) }),
      run: async ({ id }, visit) => ({ revoked: await operatorFor(daemon, visit).revoke(id, site.repository) }),
    },
    "permission.set_tier": {
      params: v.strictObject({ tier: v.nullable(tier), ...place }),
      async run({ tier, session, repository = site.repository }, visit) {
        if (session !== undefined) await database.transaction((sql) => expectTier(sql, session));
        await operatorFor(daemon, visit).setTier(tier ?? undefined, { repository, session });
        return DONE;
      },
    },
    "permission.try": {
      params: v.object({ command: text(LIMITS.commandBytes) }),
      async run({ command }) {
        const judged = await keeper.evaluate(caller, { tool: "Bash", input: { command } });
        const { risk, reasons, effects } = judged.verdict;
        return {
          outcome: wireOutcome(judged.verdict),
          risk,
          reasons,
          effects: describeEffects(judged.site, effects),
        };
      },
    },
    "tools.list": {
      params: none,
      run: async () =>
        (await listTools(database)).map(({ name, kind, summary, tier }) => ({
          name,
          kind,
          about: summary,
          required: tier,
        })),
    },
  };
}
