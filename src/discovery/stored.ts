import type { Sql } from "../store/database.js";
import { getRecord, getRecords, listRecords, type RecordKey } from "../store/records.js";
import type { DiscoveredTool } from "./tool.js";

export const PROGRAMS_KEY: RecordKey<readonly DiscoveredTool[]> = ["programs", "path"];
export const serversKey = (repository: string): RecordKey<readonly DiscoveredTool[]> => ["mcp-servers", repository];

/** Each tool that the proxy has seen a server list, with the digest of its description and schema. */
export type Listing = readonly (readonly [tool: string, digest: string])[];
export const listingKey = (repository: string, server: string): RecordKey<Listing> => [
  "mcp-listing",
  `${server}/${repository}`,
];

async function serversOf(sql: Sql, repository: string): Promise<DiscoveredTool[]> {
  const servers = (await getRecord(sql, serversKey(repository))) ?? [];
  if (servers.length === 0) return [];
  const keys = servers.map(({ name }) => listingKey(repository, name));
  const listings = await getRecords(sql, keys);
  return servers.map((server, index) => {
    const offers = listings[index]?.map(([tool]) => tool);
    return offers ? { ...server, offers } : server;
  });
}

/** What discovery last stored: the servers of one repository or of all, then the programs. Empty before it has run. */
export async function listTools(sql: Sql, repository?: string): Promise<DiscoveredTool[]> {
  const repositories =
    repository === undefined ? (await listRecords(sql, serversKey)).map(({ name }) => name) : [repository];
  const servers = new Map<string, DiscoveredTool>();
  for (const each of repositories) for (const server of await serversOf(sql, each)) servers.set(server.name, server);
  return [...servers.values(), ...((await getRecord(sql, PROGRAMS_KEY)) ?? [])];
}
