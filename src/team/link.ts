import { once } from "node:events";
import { rootCertificates } from "node:tls";
import { JSONRPCClient } from "json-rpc-2.0";
import { WebSocket } from "ws";
import type { AgentMethods, ParamsOf, ResultOf } from "../daemon/protocol.js";
import { messageOf, SallyportError, systemCode } from "../model/errors.js";
import type { Credentials } from "./credentials.js";

const CONNECT_TIMEOUT_MS = 5000;
const CALL_TIMEOUT_MS = 15_000;

/** One connection to the team's daemon. */
export interface Link {
  readonly credentials: Credentials;
  isOpen(): boolean;
  call<Name extends keyof AgentMethods>(method: Name, params: ParamsOf<Name>): Promise<ResultOf<Name>>;
  close(): void;
}

function failure(url: string, what: string): SallyportError {
  return new SallyportError("upstream-failed", `the team's daemon at ${url} ${what}`);
}

/** `onNews` is called whenever the daemon tells of a new or settled request. */
export async function openLink(credentials: Credentials, onNews?: () => void): Promise<Link> {
  const { url, token, ca } = credentials;
  const socket = new WebSocket(`${url}/rpc`, {
    headers: { authorization: `Bearer ${token}` },
    handshakeTimeout: CONNECT_TIMEOUT_MS,
    ...(ca !== undefined && { ca: [...rootCertificates, ca] }),
  });
  await once(socket, "open").catch((error: unknown) => {
    const why = messageOf(error) || systemCode(error);
    throw failure(
      url,
      why?.endsWith("response: 401") ? "does not accept this machine's token" : `cannot be reached (${why})`,
    );
  });

  const client = new JSONRPCClient((request) => socket.send(JSON.stringify(request)));
  socket.on("error", () => socket.terminate());
  socket.on("close", () => client.rejectAllPendingRequests("the connection was lost"));
  socket.on("message", (data) => {
    try {
      const message = JSON.parse(String(data));
      if ("method" in message) onNews?.();
      else client.receive(message);
    } catch {
      socket.terminate();
    }
  });
  return {
    credentials,
    isOpen: () => socket.readyState === WebSocket.OPEN,
    call: async (method, params) =>
      client
        .timeout(CALL_TIMEOUT_MS)
        .request(method, params)
        .then(undefined, (error: unknown) => {
          socket.terminate();
          throw failure(url, `failed: ${messageOf(error)}`);
        }),
    close: () => socket.terminate(),
  };
}
