// The one process of Sallyport's inside a sandbox's network namespace. It keeps the namespace alive, and opens
// sockets there for the helper, which does all the work on them from outside.
import { connect, createServer, type Server, type Socket } from "node:net";

export interface HolderRequest {
  readonly kind: "listen" | "connect";
  readonly id: number;
  readonly host: string;
  readonly port: number;
}

/** It comes with the socket, unless that could not be opened. */
export interface HolderReply {
  readonly id: number;
}

function reply(id: number, handle?: Server | Socket, sent?: () => void): void {
  process.send?.({ id } satisfies HolderReply, handle, {}, () => sent?.());
}

export function hold(): void {
  process.on("message", (request: HolderRequest) => {
    const { id, host, port } = request;
    if (request.kind === "listen") {
      const server = createServer((early) => early.destroy()).on("error", () => reply(id));
      server.listen(port, host, () => reply(id, server, () => server.close()));
    } else {
      // Paused, so that a server's greeting is still unread when the socket changes hands.
      const socket = connect({ host, port }).pause();
      socket.on("error", () => reply(id)).on("connect", () => reply(id, socket));
    }
  });
  process.on("disconnect", () => process.exit());
}
