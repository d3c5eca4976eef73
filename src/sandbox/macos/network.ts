// A Mac's sandbox shares the machine's loopback and sockets. What is listening when it starts is not its own.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { resolveExisting } from "../../analysis/site.js";
import type { Scope } from "../../model/policy.js";
import type { Grounds } from "../grounds.js";
import type { Mounts } from "../layout/mounts.js";
import type { Order } from "../order.js";
import { withoutOwnSockets } from "../tidy/own-sockets.js";
import type { Network } from "./profile.js";

export interface Listeners {
  readonly ports: readonly number[];
  readonly sockets: readonly string[];
}

const PORT = /^(?:tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN|udp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\*\.\*)/gm;
const SOCKET = /^\s*[0-9a-f]+ +(?:stream|dgram) [^/\n]* (\/.*)$/gm;

/** Undefined where `netstat` cannot tell, which shows in its missing a port that is known to be listened on. */
export async function findListeners(netstat: string, knownPort: number): Promise<Listeners | undefined> {
  const options = { env: {}, cwd: "/", maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(netstat, ["-an"], options).catch(() => ({ stdout: "" }));
  const ports = new Set([...stdout.matchAll(PORT)].map(([, tcp, udp]) => Number(tcp ?? udp)));
  const sockets = new Set([...stdout.matchAll(SOCKET)].map(([, path = ""]) => path));
  return ports.delete(knownPort) ? { ports: [...ports], sockets: [...sockets].map(resolveExisting) } : undefined;
}

interface Surroundings {
  readonly listeners: Listeners | undefined;
  readonly proxyPort: number;
  /** Sockets that were found on the disk, whether or not anything listens on them. */
  readonly sockets: readonly string[];
  /** What rules have opened. */
  readonly openings: Mounts;
  readonly ownTemp: string | undefined;
}

export function networkFor({ site }: Order, { network }: Grounds, around: Surroundings): Network {
  const { listeners, proxyPort, openings, ownTemp } = around;
  const isShared = network.sharesServers && listeners !== undefined;
  const isOpen = (port: number): boolean => network.reach("localhost", port) === "write";
  const ports = listeners?.ports ?? [];
  const shared = isShared ? [...site.workspaces, ...site.tempDirs] : [];
  return {
    hasLoopback: isShared,
    closedPorts: isShared ? ports.filter((port) => !isOpen(port)) : [],
    openPorts: [...(network.isClosed ? [] : [proxyPort]), ...(isShared ? [] : ports.filter(isOpen))],
    socketDirs: ownTemp ? [ownTemp] : shared,
    closedSockets: [...(listeners?.sockets ?? []), ...withoutOwnSockets(site, around.sockets)],
    openSockets: [...openings].flatMap(([path, { kind }]) => (kind === "bind" ? path : [])),
    hasTrustService: network.hasRuledHosts,
  };
}

/** Only the proxy can tell a read from a write, so where a closed port may be read, local requests go through it. */
export const readsClosedPort = ({ network }: Grounds, listeners: Listeners | undefined): boolean =>
  listeners?.ports.some((port) => network.reach("localhost", port) === "read") === true;

const REFUSAL = /EPERM|not permitted|(?:failed to|could ?n[o']t) connect/i;

/** The rules that would open the closed ports which a complaint names. */
export function portsRefused(output: string, { closedPorts }: Network): Scope[] {
  const complaints = output.split("\n").filter((line) => REFUSAL.test(line));
  return closedPorts
    .filter((port) => complaints.some((line) => new RegExp(`(?::|port[ =])${port}\\b`).test(line)))
    .map((port) => ({ action: "write_url", pattern: `localhost:${port}` }));
}
