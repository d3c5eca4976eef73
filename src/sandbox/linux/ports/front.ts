// The process that holds one contained command's ports on the user's loopback, and passes their traffic to the helper.
// It is what the user's `lsof` finds there, so that killing it can mean that command and no other.
import { connect, createServer, type Server } from "node:net";
import { systemCode } from "../../../model/errors.js";
import { splice } from "../../network/splice.js";

export interface FrontRequest {
  readonly id: number;
  readonly port: number;
  /** The helper's socket for that port. Without one, the port is closed. */
  readonly path?: string;
}

export interface FrontReply {
  readonly id: number;
  readonly isListening: boolean;
}

export const LOOPBACK = ["127.0.0.1", "::1"];
/** How long the last answers may take to pass, once the command has ended. */
const DRAIN_MS = 10_000;

const servers = new Map<number, Server[]>();

/** `taken` where something else listens there. An address that the machine lacks is no obstacle. */
const listenOn = (host: string, port: number, path: string): Promise<Server | "taken" | undefined> =>
  new Promise((resolve) => {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => splice(socket, connect(path)));
    server.on("error", (error) => resolve(systemCode(error) === "EADDRINUSE" ? "taken" : undefined));
    server.listen(port, host, () => resolve(server));
  });

function close(port: number): void {
  for (const server of servers.get(port) ?? []) server.close();
  servers.delete(port);
}

async function listen(port: number, path: string): Promise<void> {
  const opened = await Promise.all(LOOPBACK.map((host) => listenOn(host, port, path)));
  const listening = opened.filter((server) => typeof server === "object");
  servers.set(port, listening);
  // Taking only the free half of `localhost` would steal the traffic of the user's own server.
  if (opened.includes("taken") || listening.length === 0 || !process.connected) close(port);
}

export function front(): void {
  process.on("message", async ({ id, port, path }: FrontRequest) => {
    if (path === undefined) close(port);
    else await listen(port, path);
    process.send?.({ id, isListening: servers.has(port) } satisfies FrontReply, undefined, {}, () => undefined);
  });
  process.on("disconnect", () => {
    for (const port of servers.keys()) close(port);
    setTimeout(() => process.exit(), DRAIN_MS).unref();
  });
}
