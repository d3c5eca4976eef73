import type { Failure, Methods, ParamsOf, ResultOf, SignIn, SignOut } from "../daemon/protocol.js";

const TIMEOUT_MS = 30_000;

/** The daemon does not know the token, or the link. */
export class NotSignedIn extends Error {}

/** No whole reply came, so the call may or may not have been carried out. */
export class NoReply extends Error {}

/** The `Date` header is in whole seconds and takes time to arrive, so less than this is no difference. */
const MIN_SKEW_MS = 5000;
let skewMs = 0;

/** The time by the daemon's clock, which sets the deadlines. */
export const daemonNow = (): number => Date.now() + (Math.abs(skewMs) > MIN_SKEW_MS ? skewMs : 0);

/** Refusals have an `error` with a message, in JSON-RPC and outside it. */
async function post<Reply>(path: string, body: object, init: RequestInit = {}): Promise<Reply> {
  const signal = init.signal ?? AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(path, { method: "POST", ...init, signal, body: JSON.stringify(body) }).catch(() => {
    throw new NoReply("The daemon did not answer.");
  });
  skewMs = Date.parse(response.headers.get("date") ?? "") - Date.now();
  const reply: Reply & Partial<Failure> = await response.json().catch(() => {
    throw new NoReply(`The daemon's reply could not be read (status ${response.status}).`);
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

export const revokeToken = (signOut: SignOut): Promise<unknown> => post("/api/session", signOut, { method: "DELETE" });
