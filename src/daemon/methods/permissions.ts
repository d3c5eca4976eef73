import * as v from "valibot";
import { listTools } from "../../discovery/stored.js";
import { LIMITS } from "../../model/call.js";
import { usage } from "../../model/errors.js";
import { ruleText } from "../../model/policy.js";
import { suggestRules } from "../../tuning/suggest.js";
import { describeEffects } from "../cards.js";
import type { Daemon } from "../daemon.js";
import { breathing } from "../history/reading.js";
import { wireOutcome } from "../history/rows.js";
import { permissionsOf } from "../permissions.js";
import { callerIn } from "../places.js";
import type { ResultOf } from "../protocol.js";
import type { Handlers } from "../rpc.js";
import { expectGrant, expectTier } from "../sessions.js";
import { machineOf } from "../team/member.js";
import { operatorFor } from "./answers.js";
import { DONE, lifetimeMs, none, path, session, text, tier } from "./fields.js";

type Names = `permission.${"list" | "grant" | "revoke" | "set_tier" | "try" | "suggest"}` | "tools.list";

const inRepository = v.object({ repository: v.optional(path) });
const place = { session: v.optional(session), repository: v.optional(path) };

const SUGGESTING = { limit: 5, minCount: 2, sinceMs: 30 * 24 * 60 * 60 * 1000 };

async function suggestionsFor(daemon: Daemon, repository?: string): Promise<ResultOf<"permission.suggest">> {
  const { keeper } = daemon;
  const { sinceMs, ...terms } = SUGGESTING;
  const situation = await keeper.situation(callerIn(daemon, repository));
  const since = new Date(Date.now() - sinceMs).toISOString();
  const suggestions = await suggestRules(breathing(keeper.database), situation, { ...terms, since });
  return suggestions.map(({ scope, ...rest }) => ({ rule: ruleText(scope), ...rest }));
}

/** How a person sees and changes what is allowed. A misspelt limit is refused, since without it more would be given. */
export function permissionMethods(daemon: Daemon): Handlers<Names> {
  const { keeper, site } = daemon;
  const { database } = keeper;
  return {
    "permission.list": { params: inRepository, run: ({ repository }) => permissionsOf(daemon, repository) },
    "permission.suggest": { params: inRepository, run: ({ repository }) => suggestionsFor(daemon, repository) },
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
        if (tier && session === undefined && machineOf(repository) !== undefined) {
          throw usage("A repository's tier does not reach a joined machine. Set the tier of one of its sessions.");
        }
        if (session !== undefined) await database.transaction((sql) => expectTier(sql, session));
        await operatorFor(daemon, visit).setTier(tier ?? undefined, { repository, session });
        return DONE;
      },
    },
    "permission.try": {
      params: v.object({ ...inRepository.entries, command: text(LIMITS.commandBytes) }),
      async run({ command, repository }) {
        const judged = await keeper.evaluate(callerIn(daemon, repository), { tool: "Bash", input: { command } });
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
