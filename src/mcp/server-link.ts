import { INTERNAL_ERROR, type RequestId } from "@modelcontextprotocol/client";
import { SallyportError } from "../model/errors.js";
import { asObject, type JsonObject } from "../model/json.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";
import { randomId } from "../platform/hash.js";
import { cancellation, type Message, type Notification, type Request, type Response, request } from "./message.js";
import type { Connect, Upstream, UpstreamListener } from "./upstream.js";

/** Servers often log to standard output by mistake and still answer, so rubbish alone fails nothing at once. */
const RUBBISH_GRACE_MS = 4000;
/** A launcher such as npm prints a banner, and the server then has still to load. */
const STARTING_GRACE_MS = 9000;

export class UpstreamError extends SallyportError {
  constructor(
    message: string,
    readonly rpcCode: number = INTERNAL_ERROR,
  ) {
    super("upstream-failed", message);
  }
}

interface Exchange {
  readonly request: Request;
  answer(response: Response): void;
  fail(error: UpstreamError): void;
  deadline?: NodeJS.Timeout;
}

export interface LinkListener extends Pick<UpstreamListener, "backlog"> {
  /** Anything from the server but the answer to a request. */
  message(message: Message): void;
  warn(text: string): void;
  ended(text: string): void;
}

/** A listening request is answered only when it ends. */
export const staysOpen = ({ method }: Request): boolean => method === "subscriptions/listen";

/** The connection to the server. Every request on it ends: in an answer, a cancellation or an error that says why. */
export class ServerLink {
  private readonly upstream: Upstream;
  private readonly exchanges = new Map<RequestId, Exchange>();
  private ending: string | undefined;
  private hasSpoken = false;
  /** What was said of the latest rubbish. Until the server has spoken, it is held against new requests too. */
  private suspicion: string | undefined;

  constructor(
    private readonly name: string,
    connect: Connect,
    private readonly listener: LinkListener,
  ) {
    this.upstream = connect({
      message: (message) => this.receive(message),
      rubbish: (problem) => {
        this.suspicion = this.say(problem);
        listener.warn(this.suspicion);
        this.doubt(this.suspicion);
      },
      failed: (id, problem, code) => this.take(id)?.fail(new UpstreamError(this.say(problem), code)),
      ended: (problem) => this.end(this.say(problem)),
      backlog: listener.backlog,
    });
  }

  /** Sends a request. `answer` is called at once, so that it stays in order with what the server sends next. */
  open(exchange: Omit<Exchange, "deadline">, inputSchema?: unknown): void {
    if (this.ending !== undefined) {
      exchange.fail(new UpstreamError(this.ending));
      return;
    }
    this.exchanges.set(exchange.request.id, { ...exchange });
    this.upstream.send(exchange.request, inputSchema);
    if (!this.hasSpoken && this.suspicion !== undefined) this.doubt(this.suspicion);
  }

  /** A request of the proxy's own. Undefined where the server answers with an error, or not in time. */
  query(method: string, params: JsonObject, timeoutMs: number): Promise<JsonObject | undefined> {
    const own = request(`sallyport-${randomId()}`, method, params);
    return new Promise((resolve, fail) => {
      this.open({ request: own, answer: ({ result }) => resolve(result), fail });
      setTimeout(() => {
        this.abandon(own.id, "it took too long");
        resolve(undefined);
      }, timeoutMs).unref();
    });
  }

  pass(message: Notification | Response): void {
    if (this.ending === undefined) this.upstream.send(message);
  }

  /** Stops waiting for a request that the client has cancelled. */
  forget(id: RequestId): void {
    this.take(id);
  }

  close(): Promise<void> {
    return this.upstream.close();
  }

  private say(problem: string): string {
    return visible(redact(`Sallyport: the MCP server "${this.name}" ${problem}`));
  }

  private take(id: RequestId): Exchange | undefined {
    const exchange = this.exchanges.get(id);
    clearTimeout(exchange?.deadline);
    this.exchanges.delete(id);
    return exchange;
  }

  private abandon(id: RequestId, reason: string): Exchange | undefined {
    const exchange = this.take(id);
    if (exchange) this.pass(cancellation(id, reason));
    return exchange;
  }

  /** An answer to a request that was never passed on, such as one that waits for a person, goes nowhere. */
  private receive(message: Message): void {
    this.hasSpoken = true;
    if (message.kind === "response" && message.id !== null) {
      this.take(message.id)?.answer(message);
      return;
    }
    if (message.kind === "notification" && message.method === "notifications/progress") this.reassure(message);
    this.listener.message(message);
  }

  private reassure({ params }: Notification): void {
    for (const exchange of this.exchanges.values()) {
      if (asObject(exchange.request.params._meta).progressToken !== params.progressToken) continue;
      clearTimeout(exchange.deadline);
      exchange.deadline = undefined;
    }
  }

  private doubt(text: string): void {
    const graceMs = this.hasSpoken ? RUBBISH_GRACE_MS : STARTING_GRACE_MS;
    const error = new UpstreamError(`${text}. No answer followed, so the request may or may not have taken effect.`);
    for (const [id, exchange] of this.exchanges) {
      if (staysOpen(exchange.request)) continue;
      exchange.deadline ??= setTimeout(() => this.abandon(id, "no answer came")?.fail(error), graceMs);
    }
  }

  private end(text: string): void {
    this.ending = text;
    for (const id of this.exchanges.keys()) this.take(id)?.fail(new UpstreamError(text));
    this.listener.ended(text);
  }
}
