import type { Failure, Methods, ParamsOf, ResultOf, SignIn } from "../daemon/protocol.js";

const TIMEOUT_MS = 30_000;

/** The daemon does not know the token, or the link. */
export class NotSignedIn extends Error {}

/** Refusals have an `error` with a message, in JSON-RPC and outside it. */
async function post<Reply>(path: string, body: object, init: RequestInit = {}): Promise<Reply> {
  const signal = init.signal ?? AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(path, { ...init, signal, method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The daemon did not answer.");
  });
  const reply: Reply & Partial<Failure> = await response.json().catch(() => {
    throw new Error(`The daemon's reply could not be read (status ${response.status}).`);
  });
  if (!reply.error) return reply;
  throw response.status === 401 ? new NotSignedIn(reply.error.message) : new Error(reply.error.message);
}

/** A call with a `signal` has no time limit of its own. */
export async function callMethod<Name extends keyof Methods>(
  token: string,
  method: Name,
  params: ParamsOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  const init = { headers: { authorization: `Bearer ${token}` }, signal };
  return (await post<{ result: ResultOf<Name> }>("/rpc", { jsonrpc: "2.0", id: 1, method, params }, init)).result;
}

export const spendLink = (secret: string): Promise<SignIn["result"]> => post("/api/session", { secret });
