import { resolve } from "node:path";
import { redact } from "../../model/redact.js";
import type { ContainedServer, Query } from "./protocol.js";
import type { Run } from "./run.js";
import { listenersOf, socketsHeldBy, unixSocketsOf } from "./socket-tables.js";

export function describe({ id, order, startedAt, family, namespace }: Run): ContainedServer {
  const pids = family?.members() ?? [];
  const held = new Set(pids.flatMap(socketsHeldBy));
  const isHeld = ({ inode }: { inode: number }): boolean => held.has(inode);
  const listeners = held.size > 0 ? listenersOf(namespace.pid).filter(isHeld) : [];
  return {
    id,
    entry: order.entry,
    command: redact(order.script),
    cwd: order.cwd,
    repository: order.site.repository,
    startedAt: startedAt.toISOString(),
    ports: [...new Set(listeners.map(({ port }) => port))],
    sockets: [
      ...new Set(
        unixSocketsOf(namespace.pid)
          .filter(isHeld)
          .map(({ path }) => resolve(order.cwd, path)),
      ),
    ],
    pids,
  };
}

export async function answer(query: Query, runs: readonly Run[]): Promise<ContainedServer[]> {
  const meant = runs.filter(({ id, family }) => family?.isAlive && (query.kind === "list" || id === query.id));
  const servers = meant.map(describe);
  if (query.kind === "stop") await Promise.all(meant.map((run) => run.stop(query.graceMs)));
  return servers;
}
