import {
  createJSONRPCErrorResponse,
  JSONRPCErrorCode,
  type JSONRPCErrorResponse,
  type JSONRPCID,
  type JSONRPCRequest,
  type JSONRPCResponse,
  JSONRPCServer,
} from "json-rpc-2.0";
import * as v from "valibot";
import type { Visit } from "./daemon.js";
import { AccessError, faultOf, readWith, warn } from "./faults.js";
import { DAEMON_LIMITS, Quota } from "./limits.js";
import type { Metrics } from "./metrics.js";
import type { AgentMethods, Methods, OperatorMethods, ParamsOf, ResultOf, TokenKind } from "./protocol.js";

export interface Handler<Name extends keyof Methods> {
  readonly params: v.GenericSchema<unknown, ParamsOf<Name>>;
  run(params: ParamsOf<Name>, visit: Visit): Promise<ResultOf<Name>>;
}

export type Handlers<Names extends keyof Methods> = { readonly [Name in Names]: Handler<Name> };

type Run = (params: unknown, visit: Visit) => Promise<unknown>;
export type Reply = JSONRPCResponse | JSONRPCResponse[] | null;

const envelope = v.object({
  jsonrpc: v.literal("2.0"),
  method: v.string(),
  id: v.nullish(v.union([v.string(), v.number()])),
  params: v.optional(v.unknown()),
});

const isRequest = (data: unknown): data is JSONRPCRequest => v.is(envelope, data);

export function errorResponse(id: JSONRPCID, error: unknown): JSONRPCErrorResponse {
  const { rpc, message, code } = faultOf(error);
  return createJSONRPCErrorResponse(id, rpc, message, { code });
}

const invalid = (message: string): JSONRPCErrorResponse =>
  createJSONRPCErrorResponse(null, JSONRPCErrorCode.InvalidRequest, message);

/** Every method, behind its check of the token and of the parameters, whatever carried the call. */
export class Rpc {
  private readonly methods = new Map<string, Run>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly inFlight = new Quota(DAEMON_LIMITS.callsInFlight, "calls at a time");
  private readonly server = new JSONRPCServer<Visit>({
    errorListener: (_message, error) => faultOf(error).code === "internal" && warn("a call failed", error),
  });

  constructor(
    agent: Handlers<keyof AgentMethods>,
    operator: Handlers<keyof OperatorMethods>,
    private readonly metrics: Metrics,
  ) {
    this.server.mapErrorToJSONRPCErrorResponse = errorResponse;
    for (const [name, handler] of Object.entries(agent)) this.add(name, handler, "agent");
    for (const [name, handler] of Object.entries(operator)) this.add(name, handler, "operator");
  }

  private add(name: string, handler: Handler<keyof Methods>, needs: TokenKind): void {
    const run: Run = async (params, visit) => {
      if (needs === "operator" && visit.token.kind !== "operator") {
        throw new AccessError("forbidden", `${name} needs an operator's token. An agent's can ask, and never answer.`);
      }
      const release = this.inFlight.take(visit.token.name);
      const call = this.metrics.timed(name, async () => handler.run(readWith(handler.params, params ?? {}), visit));
      this.running.add(call);
      return call.finally(() => {
        this.running.delete(call);
        release();
      });
    };
    this.methods.set(name, run);
    this.server.addMethod(name, run);
  }

  /** Resolves once the calls that are running have ended. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.running);
  }

  /** Calls a method for a route that is not JSON-RPC. */
  async call(name: keyof Methods, params: unknown, visit: Visit): Promise<unknown> {
    return this.methods.get(name)?.(params, visit);
  }

  /** Answers one message. The calls of a batch run in order. Null where all were notifications. */
  async receive(text: string, identify: () => Promise<Visit>): Promise<Reply> {
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch {
      return createJSONRPCErrorResponse(null, JSONRPCErrorCode.ParseError, "The message is not JSON.");
    }
    if (!Array.isArray(data)) return this.answer(data, identify);
    if (data.length === 0 || data.length > DAEMON_LIMITS.batch) {
      return invalid(`A batch holds from 1 to ${DAEMON_LIMITS.batch} requests.`);
    }
    const responses: JSONRPCResponse[] = [];
    for (const item of data) {
      const response = await this.answer(item, identify);
      if (response) responses.push(response);
    }
    return responses.length > 0 ? responses : null;
  }

  private async answer(request: unknown, identify: () => Promise<Visit>): Promise<JSONRPCResponse | null> {
    if (!isRequest(request)) return invalid('A request is an object with "jsonrpc": "2.0" and a "method".');
    const { jsonrpc, method, id, params } = request;
    return identify().then(
      (visit) => this.server.receive({ jsonrpc, method, id, params }, visit),
      (error: unknown) => (id === undefined ? null : errorResponse(id, error)),
    );
  }
}
