// What contained commands have left running, for the command line, the daemon and the gate.
import type { Owned } from "../analysis/own-targets.js";
import type { Site } from "../model/site.js";
import { namesIn } from "../platform/files.js";
import { layerOver } from "./home-store.js";
import { askHelper } from "./linux/connect.js";
import { helperDirectory, helpersIn, type Query } from "./linux/protocol.js";
import { listenersOf } from "./linux/socket-tables.js";
import { MACOS } from "./macos/system.js";
import type { ContainedServer } from "./started.js";

export type { ContainedServer };

const GRACE_MS = 3000;

async function askAll(stateDir: string, query: Query): Promise<ContainedServer[]> {
  if (process.platform === "darwin") {
    const { listJobs, stopJob } = await import("./macos/jobs.js");
    return query.kind === "list" ? listJobs(stateDir, MACOS) : stopJob(stateDir, query.id, query.graceMs, MACOS);
  }
  const directory = helpersIn(stateDir);
  return (await Promise.all(namesIn(directory).map((name) => askHelper(`${directory}/${name}`, query)))).flat();
}

/** Of every repository, the oldest first. */
export const listServers = async (stateDir: string): Promise<ContainedServer[]> =>
  (await askAll(stateDir, { kind: "list" })).sort((a, b) => a.startedAt.localeCompare(b.startedAt));

/** Settles once all its processes have ended. Undefined where no server has that id. */
export const stopServer = async (stateDir: string, id: string): Promise<ContainedServer | undefined> =>
  (await askAll(stateDir, { kind: "stop", id, graceMs: GRACE_MS }))[0];

export async function ownedIn(site: Site): Promise<Owned> {
  if (site.platform === "darwin") return (await import("./macos/jobs.js")).ownedByJobs(site, MACOS);
  const servers = await askHelper(helperDirectory({ site }), { kind: "list" });
  return {
    hasProcesses: servers.length > 0,
    ports: servers.flatMap(({ ports }) => ports),
    sockets: servers.flatMap(({ sockets }) => sockets),
    hasLayerOver: (cache) => namesIn(`${layerOver(site, cache)}/upper`).length > 0,
    isHeldByUser: (port) => listenersOf("self").some((listener) => listener.port === port),
  };
}
