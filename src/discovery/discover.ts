import type { Situation } from "../gate/situation.js";
import type { Database } from "../store/database.js";
import { putRecord } from "../store/records.js";
import { findPrograms } from "./programs.js";
import { findServers } from "./servers.js";
import { listTools, PROGRAMS_KEY, serversKey } from "./stored.js";
import type { DiscoveredTool } from "./tool.js";

/** Finds the programs on the caller's `PATH` and the configured MCP servers, and stores them. It runs none. */
export async function discoverTools(
  database: Database,
  { caller, site, policy }: Situation,
): Promise<DiscoveredTool[]> {
  const programs = findPrograms(caller.env, policy.programs);
  const servers = findServers(site, caller.env, policy);
  await database.transaction(async (sql) => {
    await putRecord(sql, PROGRAMS_KEY, programs);
    await putRecord(sql, serversKey(site.repository), servers);
  });
  return listTools(database, site.repository);
}
