import { resolve } from "node:path";
import { entryAt, linkAt } from "../../platform/files.js";
import { type ContainedServer, startedFor } from "../started.js";
import type { Query } from "./protocol.js";
import type { Run } from "./run.js";
import { listenersOf, socketsHeldBy, unixSocketsOf } from "./socket-tables.js";

const directoryOf = (pid: number): string | [] => linkAt(`/proc/${pid}/cwd`) ?? [];

/** The kernel keeps a relative path as it was given, and the server may have changed directory before or since. */
const socketsNamed = (path: string, cwd: string, pids: readonly number[]): string[] =>
  [cwd, ...pids.flatMap(directoryOf)].map((each) => resolve(each, path)).filter((each) => entryAt(each)?.isSocket());

export function describe({ id, order, startedAt, family, namespace }: Run): ContainedServer {
  const pids = family?.members() ?? [];
  const held = new Set(pids.flatMap(socketsHeldBy));
  const isHeld = ({ inode }: { inode: number }): boolean => held.has(inode);
  const listeners = held.size > 0 ? listenersOf(namespace.pid).filter(isHeld) : [];
  const bound = unixSocketsOf(namespace.pid).filter(isHeld);
  return {
    ...startedFor(id, order, startedAt),
    ports: [...new Set(listeners.map(({ port }) => port))],
    sockets: [...new Set(bound.flatMap(({ path }) => socketsNamed(path, order.cwd, pids)))],
    pids,
  };
}

export async function answer(query: Query, runs: readonly Run[]): Promise<ContainedServer[]> {
  const meant = runs.filter(({ id, family }) => family?.isAlive && (query.kind === "list" || id === query.id));
  const servers = meant.map(describe);
  if (query.kind === "stop") await Promise.all(meant.map((run) => run.stop(query.graceMs)));
  return servers;
}
