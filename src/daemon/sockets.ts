import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { SallyportError } from "../model/errors.js";
import type { Database } from "../store/database.js";
import type { Visit } from "./daemon.js";
import { warn } from "./faults.js";
import { DAEMON_LIMITS, Quota } from "./limits.js";
import type { Metrics } from "./metrics.js";
import type { Notifications, SignedOutCode, TokenInfo } from "./protocol.js";
import type { QueueChange } from "./queue-watch.js";
import { bearerOf } from "./routes.js";
import type { Rpc } from "./rpc.js";
import { ownerOf } from "./sessions.js";
import { authenticate, isLive, notSignedIn } from "./tokens.js";

const SUBPROTOCOL = "sallyport";
const SIGNED_OUT: SignedOutCode = 4401;
const GOING_AWAY = 1001;
const HEARTBEAT_MS = 30_000;

interface Client {
  readonly socket: WebSocket;
  readonly token: TokenInfo;
  answersPings: boolean;
}

const offeredToken = ({ headers }: IncomingMessage): string | undefined =>
  /(?:^|,)\s*bearer\.(\w+)/.exec(headers["sec-websocket-protocol"] ?? "")?.[1];

function send(socket: WebSocket, text: string): void {
  if (socket.bufferedAmount > DAEMON_LIMITS.backlogBytes) socket.terminate();
  else socket.send(text);
}

function notify<Name extends keyof Notifications>(
  clients: readonly Client[],
  method: Name,
  params: Notifications[Name],
): void {
  const text = clients.length > 0 ? JSON.stringify({ jsonrpc: "2.0", method, params }) : "";
  for (const { socket } of clients) send(socket, text);
}

/** The daemon's WebSocket clients. */
export class Sockets {
  private readonly clients = new Set<Client>();
  private readonly quota = new Quota(DAEMON_LIMITS.sockets, "WebSocket connections");
  private readonly heartbeat = setInterval(() => this.dropSilent(), HEARTBEAT_MS);
  private readonly server = new WebSocketServer({
    noServer: true,
    maxPayload: DAEMON_LIMITS.bodyBytes,
    handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
  });

  constructor(
    private readonly database: Database,
    private readonly rpc: Rpc,
    private readonly metrics: Metrics,
  ) {}

  /** Throws where the connection is refused. */
  async accept(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    if (request.url?.split("?")[0] !== "/rpc") throw new SallyportError("not-found", "The WebSocket is at /rpc.");
    const token = await authenticate(this.database, bearerOf(request) ?? offeredToken(request));
    if (stream.destroyed) return;
    stream.once("close", this.quota.take(token.name));
    this.server.handleUpgrade(request, stream, head, (socket) => this.serve({ socket, token, answersPings: true }));
  }

  private serve(client: Client): void {
    const { socket, token } = client;
    const gone = new AbortController();
    setMaxListeners(0, gone.signal);
    const identify = async (): Promise<Visit> => {
      if (await isLive(this.database, token.id)) return { token, signal: gone.signal };
      throw notSignedIn();
    };
    this.clients.add(client);
    this.metrics.sockets.inc();
    socket.on("message", (data) => {
      this.rpc
        .receive(String(data), identify)
        .then((reply) => reply !== null && send(socket, JSON.stringify(reply)))
        .catch((error: unknown) => warn("a reply could not be sent", error));
    });
    socket.on("pong", () => {
      client.answersPings = true;
    });
    // `ws` has by then closed the connection, with a code that names the client's fault.
    socket.on("error", () => undefined);
    socket.on("close", () => {
      this.clients.delete(client);
      this.metrics.sockets.dec();
      gone.abort();
    });
  }

  private dropSilent(): void {
    for (const client of this.clients) {
      if (client.answersPings) client.socket.ping();
      else client.socket.terminate();
      client.answersPings = false;
    }
  }

  private async dropRevoked(): Promise<void> {
    const clients = [...this.clients];
    for (const id of new Set(clients.map(({ token }) => token.id))) {
      if (await isLive(this.database, id)) continue;
      for (const client of clients.filter(({ token }) => token.id === id)) {
        this.clients.delete(client);
        client.socket.close(SIGNED_OUT, "The token is revoked.");
      }
    }
  }

  /** The operators, and the agent whose session it is. */
  private async audience(session?: string): Promise<Client[]> {
    const owner = session === undefined ? undefined : await ownerOf(this.database, session);
    return [...this.clients].filter(({ token }) => token.kind === "operator" || token.name === owner);
  }

  async tell({ raised, settled, changed }: QueueChange): Promise<void> {
    await this.dropRevoked();
    if (this.clients.size === 0) return;
    for (const request of raised) notify(await this.audience(request.session), "permission.requested", request);
    for (const each of settled) notify(await this.audience(each.session), "permission.settled", each);
    if (changed) notify(await this.audience(), "state.changed", {});
  }

  close(): void {
    clearInterval(this.heartbeat);
    for (const { socket } of this.clients) socket.close(GOING_AWAY, "The daemon is stopping.");
  }
}
