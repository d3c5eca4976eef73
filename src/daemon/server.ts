import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { messageOf, SallyportError, systemCode, usage } from "../model/errors.js";
import { Address, type AddressOptions, checkExposure } from "./address.js";
import type { Daemon } from "./daemon.js";
import { DAEMON_LIMITS } from "./limits.js";
import { allMethods } from "./methods/index.js";
import { Metrics } from "./metrics.js";
import { SAFE_HEADERS } from "./page.js";
import { watchQueue } from "./queue-watch.js";
import { refusalOf, routes } from "./routes.js";
import { Sockets } from "./sockets.js";
import { announce } from "./webhook.js";

export interface DaemonOptions extends AddressOptions {
  readonly webhook?: string;
  readonly database?: string;
}

export interface RunningDaemon {
  readonly address: Address;
  /** Ends every connection, which cancels its calls, and resolves once they are over. The store stays open. */
  close(): Promise<void>;
}

const HEADERS_TIMEOUT_MS = 10_000;
const BODY_TIMEOUT_MS = 60_000;

/** Longer than clients and proxies keep an idle connection, so that none posts into one as it closes. */
const KEEP_ALIVE_MS = 75_000;

async function listen(options: AddressOptions): Promise<Server> {
  const tls = checkExposure(options);
  const timeouts = {
    headersTimeout: HEADERS_TIMEOUT_MS,
    requestTimeout: BODY_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: 5000,
  };
  const { host, port } = options;
  try {
    const server = tls ? createTlsServer({ ...timeouts, ...tls }) : createServer(timeouts);
    await once(server.listen({ host, port, backlog: DAEMON_LIMITS.connections }), "listening");
    return server;
  } catch (error) {
    const why = systemCode(error) === "EADDRINUSE" ? "it is in use. Choose another with --port" : messageOf(error);
    throw usage(`Cannot listen on ${host} port ${port}: ${why}.`);
  }
}

/** Returns the check that every request and every upgrade passes first. It throws for one that is refused. */
function doorOf(server: Server, address: Address, open: Set<Socket>): (request: IncomingMessage) => void {
  const { connections } = DAEMON_LIMITS;
  // Past the limit a client is told why. Only far past it is a connection dropped unanswered.
  server.maxConnections = 2 * connections;
  server.on("connection", (socket) => open.add(socket.once("close", () => open.delete(socket))));
  return (request) => {
    address.check(request);
    if (open.size > connections) {
      throw new SallyportError("limit-reached", `The daemon is at its limit of ${connections} connections.`);
    }
  };
}

function refuseUpgrade(stream: Duplex, error: unknown): void {
  const { status, body } = refusalOf("/rpc", error);
  const headers = `Connection: close\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => stream.destroy());
}

function attach(
  server: Server,
  door: (request: IncomingMessage) => void,
  serve: ReturnType<typeof getRequestListener>,
  sockets: Sockets,
): void {
  server.on("request", (request, response) => {
    for (const [name, value] of Object.entries(SAFE_HEADERS)) response.setHeader(name, value);
    try {
      door(request);
      void serve(request, response);
    } catch (error) {
      const { status, body } = refusalOf(request.url, error);
      response.writeHead(status, { "content-type": "application/json", connection: "close" }).end(body);
    }
  });
  server.on("upgrade", async (request, stream, head) => {
    stream.on("error", () => stream.destroy());
    try {
      door(request);
      await sockets.accept(request, stream, head);
    } catch (error) {
      refuseUpgrade(stream, error);
    }
  });
}

/** Serves the API and the inbox over a keeper's store. It throws, before it listens, where the policy is broken. */
export async function startDaemon(keeper: Keeper, caller: Caller, options: DaemonOptions): Promise<RunningDaemon> {
  const { database } = keeper;
  const { webhook } = options;
  const { site } = await keeper.situation(caller);
  const server = await listen(options);
  const address = new Address({ ...options, port: (server.address() as AddressInfo).port });
  const daemon: Daemon = { keeper, caller, site, hasOwnStore: Boolean(options.database), url: address.publicUrl };
  const metrics = new Metrics(database);
  const rpc = allMethods(daemon, metrics);
  const sockets = new Sockets(database, rpc, metrics);
  const open = new Set<Socket>();
  attach(server, doorOf(server, address, open), getRequestListener(routes(daemon, rpc, metrics).fetch), sockets);

  const stopping = new AbortController();
  await watchQueue(database, stopping.signal, async (change) => {
    if (webhook !== undefined) for (const request of change.raised) void announce(daemon, webhook, request);
    await sockets.tell(change);
  });
  return {
    address,
    async close() {
      stopping.abort();
      sockets.close();
      server.close();
      for (const socket of open) socket.destroySoon();
      await rpc.idle();
    },
  };
}
