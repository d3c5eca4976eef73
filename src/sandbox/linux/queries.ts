import { redact } from "../../model/redact.js";
import type { ContainedServer, Query } from "./protocol.js";
import type { Run } from "./run.js";
import { listenersOf, socketsHeldBy } from "./socket-tables.js";

/** The TCP ports on which the run's processes listen. */
export function portsOf({ family, namespace }: Run): number[] {
  const held = new Set(family?.members().flatMap(socketsHeldBy));
  return [...new Set(listenersOf(namespace.pid).flatMap(({ port, inode }) => (held.has(inode) ? port : [])))];
}

function describe(run: Run): ContainedServer {
  const { id, order, startedAt, family } = run;
  return {
    id,
    command: redact(order.script),
    cwd: order.cwd,
    repository: order.site.repository,
    startedAt: startedAt.toISOString(),
    ports: portsOf(run),
    pids: family?.members() ?? [],
  };
}

export async function answer(query: Query, runs: readonly Run[]): Promise<ContainedServer[]> {
  const meant = runs.filter(({ id, family }) => family?.isAlive && (query.kind === "list" || id === query.id));
  const servers = meant.map(describe);
  if (query.kind === "stop") await Promise.all(meant.map((run) => run.stop(query.graceMs)));
  return servers;
}
