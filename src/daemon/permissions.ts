import { locateSite } from "../analysis/site.js";
import { repositoryTierKey, sessionTierKey } from "../gate/situation.js";
import { messageOf } from "../model/errors.js";
import { listGrants } from "../store/grants.js";
import { listRecords } from "../store/records.js";
import type { Daemon } from "./daemon.js";
import { callerIn } from "./places.js";
import type { Permissions, Standing } from "./protocol.js";
import { machineOf } from "./team/member.js";

async function standingIn(daemon: Daemon, directory: string): Promise<Standing> {
  const { keeper, site: own, hasOwnStore } = daemon;
  const machine = machineOf(directory);
  if (machine !== undefined) return { repository: directory, reach: "machine", machine };
  const caller = callerIn(daemon, directory);
  const { repository, workspaces } = locateSite(caller.startDir, caller.env, keeper.stateDir);
  const isApart = hasOwnStore || caller.policy !== undefined || Boolean(caller.roles?.length);
  const isServed = !hasOwnStore || repository === own.repository;
  const reach = workspaces.length === 0 || !isServed ? "none" : isApart ? "daemon" : "agents";
  try {
    const { policy, site } = await keeper.situation(caller);
    const raised = await keeper.situation({ ...caller, asItWas: { checkouts: [], tier: "full-access" } });
    const { tier, mode } = policy;
    return { repository, reach, tier, highestTier: raised.policy.tier, mode, policyFiles: site.policyFiles };
  } catch (error) {
    return { repository, reach, problem: messageOf(error) };
  }
}

/** How things stand in one repository, with the grants and tiers of all. */
export async function permissionsOf(daemon: Daemon, directory = daemon.site.root): Promise<Permissions> {
  const { database } = daemon.keeper;
  const ofRepositories = await listRecords(database, repositoryTierKey);
  const ofSessions = await listRecords(database, sessionTierKey);
  return {
    ...(await standingIn(daemon, directory)),
    tiers: [
      ...ofRepositories.map(({ name, value }) => ({ repository: name, tier: value.tier })),
      ...ofSessions.map(({ name, value }) => ({ session: name, tier: value.tier })),
    ],
    grants: await listGrants(database),
  };
}
