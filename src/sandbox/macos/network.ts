// A Mac's sandbox shares the machine's loopback and sockets. Those that others listen on when it starts are closed.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:net";
import { SallyportError } from "../../model/errors.js";
import type { Scope } from "../../model/policy.js";
import { satisfies } from "../../model/tier.js";
import { isLoopback, parseHostPattern } from "../../policy/match-host.js";
import type { Grounds } from "../grounds.js";
import type { Mounts } from "../layout/mounts.js";
import type { Order } from "../order.js";
import { withoutOwnSockets } from "../tidy/own-sockets.js";
import type { Listeners } from "./listeners.js";
import type { Network } from "./profile.js";

/** Every proxy listens on one of these, and each sandbox is kept from all but its own, even those that start later. */
export const PROXY_PORTS = Array.from({ length: 128 }, (_, index) => 29_312 + index);

/** `taken` are those of commands that may still be running, whose sandboxes can reach them. */
export async function listenAsProxy(server: Server, taken: readonly number[]): Promise<number> {
  const free = PROXY_PORTS.filter((port) => !taken.includes(port));
  while (free.length > 0) {
    const [port = 0] = free.splice(randomInt(free.length), 1);
    if (await once(server.listen(port, "127.0.0.1"), "listening").catch(() => false)) return port;
  }
  throw new SallyportError(
    "limit-reached",
    `${PROXY_PORTS.length} contained commands are running. See sallyport servers.`,
  );
}

/** Only a connection that the proxy leaves unopened shows a certificate that the system would accept. */
const reachesRealCertificates = ({ policy, findings }: Order): boolean =>
  satisfies(policy.tier, "full-access") ||
  findings.some(({ effect }) => effect.kind === "send" && !isLoopback(effect.host ?? "")) ||
  policy.allow.some(
    ({ action, pattern }) => action === "write_url" && !isLoopback(parseHostPattern(pattern)?.host ?? ""),
  );

interface Surroundings {
  /** Undefined where that could not be told. */
  readonly listeners: { readonly own: Listeners; readonly others: Listeners } | undefined;
  readonly proxyPort: number;
  /** Sockets that were found on the disk, whether or not anything listens on them. */
  readonly sockets: readonly string[];
  /** What rules have opened. */
  readonly openings: Mounts;
  readonly ownTemp: string | undefined;
}

export function networkFor(order: Order, { network }: Grounds, around: Surroundings): Network {
  const { site } = order;
  const { listeners, proxyPort, openings, ownTemp } = around;
  const isShared = network.sharesServers && listeners !== undefined;
  const isOpen = (port: number): boolean => network.reach("localhost", port) === "write";
  const ports = [...(listeners?.others.ports ?? []), ...(isShared ? [] : (listeners?.own.ports ?? []))].filter(
    (port) => !PROXY_PORTS.includes(port),
  );
  const closed = [...ports.filter((port) => !isOpen(port)), ...PROXY_PORTS.filter((port) => port !== proxyPort)];
  const shared = isShared ? [...site.workspaces, ...site.tempDirs] : [];
  const found = withoutOwnSockets(site, around.sockets).filter((path) => !listeners?.own.sockets.includes(path));
  return {
    hasLoopback: isShared,
    closedPorts: isShared ? closed : [],
    openPorts: [...(network.isClosed && !isShared ? [] : [proxyPort]), ...(isShared ? [] : ports.filter(isOpen))],
    socketDirs: ownTemp ? [ownTemp] : shared,
    closedSockets: [...(listeners?.others.sockets ?? []), ...found, site.stateDir],
    openSockets: [...openings].flatMap(([path, { kind }]) => (kind === "bind" ? path : [])),
    hasTrustService: reachesRealCertificates(order),
  };
}

/** Only the proxy can tell a read from a write, so where a closed port may be read, local requests go through it. */
export const readsClosedPort = ({ network }: Grounds, { ports }: Listeners): boolean =>
  ports.some((port) => network.reach("localhost", port) === "read");

const REFUSAL = /EPERM|not permitted|(?:failed to|could ?n[o']t) connect/i;

/** The rules that would open the closed ports which a complaint names. */
export function portsRefused(output: string, { closedPorts }: Network): Scope[] {
  const complaints = output.split("\n").filter((line) => REFUSAL.test(line));
  return closedPorts
    .filter((port) => !PROXY_PORTS.includes(port))
    .filter((port) => complaints.some((line) => new RegExp(`(?::|port[ =])${port}\\b`).test(line)))
    .map((port) => ({ action: "write_url", pattern: `localhost:${port}` }));
}
