// Keeps loopback looking like one machine: a contained server appears on the user's loopback and in the other
// sandboxes of the repository, and each of the user's own servers holds its port in every sandbox, though only some
// may reach it.
import { connect, type Server, type Socket } from "node:net";
import { DEFAULT_PORT } from "../../../model/daemon-port.js";
import type { Finding } from "../../../model/verdict.js";
import { Turns } from "../../../platform/turns.js";
import { isLoopback } from "../../../policy/match-host.js";
import { splice } from "../../network/splice.js";
import type { Order } from "../../order.js";
import type { Namespace } from "../namespace.js";
import { type Listener, listenersOf, socketCountOf } from "../socket-tables.js";
import { LOOPBACK } from "./front.js";

/** The count of sockets misses a server that starts just as another socket closes. */
const RESCAN_MS = 1000;
/** A scan is dear, and a busy client changes the count all the time. */
const MIN_RESCAN_MS = 150;
const POLL_MS = 25;
/** SIGUSR1 makes any Node process open its debugger there, which would let one command run code as another. */
const NODE_DEBUGGER_PORT = 9229;

export type Accept = (socket: Socket) => void;

/** A port on the user's loopback. */
export interface Opening {
  isOpen(): boolean;
  close(): Promise<void>;
}

export interface Opener {
  /** Undefined where the port is taken. */
  open(origin: Namespace, port: number, accept: Accept): Promise<Opening | undefined>;
}

interface Relay {
  readonly port: number;
  /** Where it listens. Undefined is the user's own network. */
  readonly place: Namespace | undefined;
  /** Where the real server is. */
  readonly origin: Namespace | undefined;
  readonly servers: readonly Server[];
  /** On the user's own network, another process listens. */
  readonly outside?: Opening;
}

type Wanted = Omit<Relay, "servers"> & {
  readonly hosts: readonly string[];
  readonly accept: (socket: Socket) => void;
};

interface Scan {
  /** In a sandbox, how many sockets its own commands had. */
  readonly count: number | undefined;
  readonly atMs: number;
  readonly listeners: readonly Listener[];
}

const isSame = (a: Omit<Relay, "servers">, b: Omit<Relay, "servers">): boolean =>
  a.port === b.port && a.place === b.place && a.origin === b.origin;

export class Ports {
  private relays: Relay[] = [];
  private readonly scans = new Map<Namespace | undefined, Scan>();
  private readonly turns = new Turns();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly namespaces: () => readonly Namespace[],
    private readonly isAnyInUse: () => boolean,
    private readonly fronts: Opener,
  ) {}

  /**
   * Opens and closes relays to match what is listening now, and goes on doing so while any namespace is in use.
   * `thoroughly` trusts no earlier scan.
   */
  update(manner?: "thoroughly"): Promise<void> {
    return this.turns.take(async () => {
      // No later update would close the port of a server that has just ended.
      const isLast = !this.isAnyInUse() && this.relays.some(({ origin }) => origin !== undefined);
      if (manner || isLast) this.scans.clear();
      await this.reconcile(this.namespaces());
      clearTimeout(this.timer);
      if (this.isAnyInUse()) this.timer = setTimeout(() => this.update(), POLL_MS);
    });
  }

  /**
   * Leave to read a local port on which the user has no server opens nothing. Without it, a line that starts a
   * server and calls it has the same privileges, and so the same network, as any other.
   */
  withoutIdlePorts(order: Order): Order {
    const portRead = ({ effect, decision }: Finding): number | undefined =>
      effect.kind === "fetch" && decision === "allow" && isLoopback(effect.host ?? "") ? effect.port : undefined;
    if (!order.findings.some(portRead)) return order;
    this.scans.delete(undefined);
    const isKept = (port: number | undefined): boolean => port === undefined || this.isHeldByUser(port);
    return { ...order, findings: order.findings.filter((finding) => isKept(portRead(finding))) };
  }

  /** Whether a contained server answers on this port of the user's loopback. */
  isContained(port: number): boolean {
    return this.relays.some((relay) => relay.port === port && relay.origin !== undefined && relay.place === undefined);
  }

  isHeldByUser(port: number): boolean {
    return this.serversIn(undefined).some((server) => server.port === port);
  }

  /** The real servers in a place, without the relays. */
  private serversIn(place: Namespace | undefined): Listener[] {
    const own = this.relays.filter((relay) => relay.place === place);
    // The proxy's and the relays' are always open.
    const count = place ? socketCountOf(place.pid) - 1 - own.flatMap(({ servers }) => servers).length : undefined;
    let scan = this.scans.get(place);
    const ageMs = Date.now() - (scan?.atMs ?? 0);
    if (!scan || ageMs > RESCAN_MS || (scan.count !== count && (ageMs > MIN_RESCAN_MS || scan.count === 0))) {
      const isReal = ({ port }: Listener): boolean =>
        port !== place?.proxyPort && !own.some((relay) => relay.port === port);
      const listeners = count === 0 ? [] : listenersOf(place?.pid ?? "self").filter(isReal);
      scan = { count, atMs: Date.now(), listeners };
      this.scans.set(place, scan);
    }
    return [...scan.listeners];
  }

  private fromSandboxes(namespaces: readonly Namespace[]): Wanted[] {
    const sharing = namespaces.filter(({ profile }) => profile.sharesServers);
    return sharing.flatMap((origin) =>
      this.serversIn(origin).flatMap((server) => {
        const accept = (socket: Socket): void => {
          void origin.connect(server).then((inner) => (inner ? splice(socket, inner) : socket.destroy()));
        };
        // A page served there could read the token that the browser keeps for the inbox.
        const outside = server.port === DEFAULT_PORT ? [] : [undefined];
        const others = server.port === NODE_DEBUGGER_PORT ? [] : sharing.filter((other) => other !== origin);
        const places = [...outside, ...others];
        return places.map((place) => ({ port: server.port, place, origin, hosts: LOOPBACK, accept }));
      }),
    );
  }

  private fromOutside(namespaces: readonly Namespace[]): Wanted[] {
    return namespaces.flatMap((place) =>
      this.serversIn(undefined).map(({ host, port }) => {
        const name = host === "::1" ? "[::1]" : host;
        const accept = (socket: Socket): void => {
          const reach = place.profile.reach(name, port);
          const carriesSecrets = place.profile.isBound(name, port) || place.profile.isRegistry(name, port);
          if (reach === "write" && !carriesSecrets) splice(socket, connect({ host, port }));
          else if (reach === "none") void place.refuse(socket, { host, port });
          else
            place.filter().then(
              (proxy) => proxy.acceptFor(socket, name, port),
              () => socket.destroy(),
            );
        };
        return { port, place, origin: undefined, hosts: LOOPBACK.includes(host) ? LOOPBACK : [host], accept };
      }),
    );
  }

  private async open({ hosts, accept, ...relay }: Wanted): Promise<void> {
    const { place, port, origin } = relay;
    if (place) {
      const opened = await Promise.all(hosts.map((host) => place.listen({ host, port }, accept)));
      const servers = opened.filter((server) => server !== undefined);
      // A port that cannot be had in a sandbox, being below 1024, is not tried again.
      if (servers.length > 0 || !origin) this.relays.push({ ...relay, servers });
    } else if (origin) {
      const outside = await this.fronts.open(origin, port, accept);
      if (outside) this.relays.push({ ...relay, servers: [], outside });
    }
  }

  private async reconcile(namespaces: readonly Namespace[]): Promise<void> {
    const wanted = [...this.fromSandboxes(namespaces), ...this.fromOutside(namespaces)];
    const isWanted = (relay: Relay): boolean =>
      relay.outside?.isOpen() !== false && wanted.some((each) => isSame(each, relay));
    const unwanted = this.relays.filter((relay) => !isWanted(relay));
    for (const server of unwanted.flatMap(({ servers }) => servers)) server.close();
    await Promise.all(unwanted.map(({ outside }) => outside?.close()));
    this.relays = this.relays.filter((relay) => !unwanted.includes(relay));
    for (const each of wanted) {
      if (this.relays.some(({ place, port }) => place === each.place && port === each.port)) continue;
      const isServed = each.place !== undefined && this.serversIn(each.place).some(({ port }) => port === each.port);
      if (!isServed) await this.open(each);
    }
  }
}
