import type { Methods, Notifications, ParamsOf, ResultOf } from "../daemon/protocol.js";
import { callMethod, NotSignedIn } from "./api.js";

export type Link = "connecting" | "live" | "lost";

interface Listener {
  onLink(link: Link): void;
  onLapse(): void;
}

const CHANGED: keyof Notifications = "state.changed";
const PING = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
const HEARTBEAT_MS = 8000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

/** Calls go by POST. A WebSocket brings word of changes, and shows whether the daemon is there. */
export class Connection {
  private readonly watchers = new Set<() => void>();
  private retryMs = FIRST_RETRY_MS;
  /** Ends the present socket, or the wait for the next. */
  private hangUp = (): void => undefined;

  constructor(
    private readonly token: string,
    private readonly listener: Listener,
  ) {}

  async call<Name extends keyof Methods>(
    method: Name,
    params: ParamsOf<Name>,
    signal?: AbortSignal,
  ): Promise<ResultOf<Name>> {
    try {
      return await callMethod(this.token, method, params, signal);
    } catch (error) {
      if (error instanceof NotSignedIn) this.listener.onLapse();
      throw error;
    }
  }

  /** Calls back whenever what is on show may be out of date, until `signal` aborts. */
  watch(watcher: () => void, signal: AbortSignal): void {
    this.watchers.add(watcher);
    signal.addEventListener("abort", () => this.watchers.delete(watcher));
  }

  refresh(): void {
    for (const watcher of this.watchers) watcher();
  }

  open(): void {
    this.hangUp();
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/rpc`, ["sallyport", `bearer.${this.token}`]);
    // A network that has gone away closes nothing, so silence counts as a loss.
    let heard = false;
    const heartbeat = setInterval(() => {
      if (!heard) return this.mend();
      heard = false;
      socket.send(PING);
    }, HEARTBEAT_MS);
    socket.onopen = () => {
      heard = true;
      this.retryMs = FIRST_RETRY_MS;
      this.listener.onLink("live");
      this.refresh();
    };
    socket.onmessage = ({ data }) => {
      heard = true;
      if (JSON.parse(data).method === CHANGED) this.refresh();
    };
    socket.onclose = () => this.mend();
    this.hangUp = () => {
      clearInterval(heartbeat);
      socket.onclose = null;
      socket.close();
    };
  }

  close(): void {
    this.hangUp();
  }

  /** Shows the link as lost, and tries again until it is back. */
  mend(): void {
    this.hangUp();
    this.listener.onLink("lost");
    const retry = setTimeout(() => this.open(), this.retryMs);
    this.hangUp = () => clearTimeout(retry);
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    // A browser does not say why a socket was refused. A POST tells a lapsed token from an absent daemon.
    this.call("ping", {}).catch(() => undefined);
  }
}
