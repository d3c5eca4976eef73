import { setTimeout as sleep } from "node:timers/promises";
import {
  type FetchLike,
  METHOD_NOT_FOUND,
  type RequestId,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../model/errors.js";
import { asObject } from "../model/json.js";
import { abridge } from "../model/text.js";
import { isStateless } from "./generation.js";
import { CANCELLATION, isId, type Message, type Request, readServerLine } from "./message.js";
import type { Connect, Upstream, UpstreamListener } from "./upstream.js";

const LEAVE_MS = 1000;

const headerValue = (text: string): string =>
  /^(?!=\?base64\?)[!-~](?:[\t -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

/** A tool's schema may ask for arguments to be repeated in headers, which a client on stdio cannot do. */
function mirroredHeaders(schema: unknown, value: unknown): [string, string][] {
  const { properties, "x-mcp-header": name } = asObject(schema);
  if (typeof name === "string" && ["string", "number", "boolean"].includes(typeof value))
    return [[`Mcp-Param-${name}`, headerValue(String(value))]];
  return Object.entries(asObject(properties)).flatMap(([key, each]) => mirroredHeaders(each, asObject(value)[key]));
}

function problemOf(error: unknown): string {
  if (error instanceof SdkHttpError) return `answered with HTTP status ${error.status}`;
  const cause = error instanceof Error ? error.cause : undefined;
  return cause ? `cannot be reached: ${messageOf(cause)}` : `gave no usable answer: ${abridge(messageOf(error), 200)}`;
}

class HttpUpstream implements Upstream {
  /** The stateless requests that are under way. Closing its stream is how one is cancelled. */
  private readonly streams = new Map<RequestId, AbortController>();
  /** Later messages need the session and the version that `initialize` brings. */
  private handshake: { readonly id: RequestId; readonly finish: () => void } | undefined;
  private ready: Promise<unknown>;

  constructor(
    private readonly transport: StreamableHTTPClientTransport,
    private readonly listener: UpstreamListener,
  ) {
    transport.onmessage = (message) => this.receive(JSON.stringify(message));
    this.ready = transport.start();
  }

  send(message: Message, inputSchema?: unknown): void {
    const cancelled = message.kind === "notification" && message.method === CANCELLATION && message.params.requestId;
    if (isId(cancelled) && this.streams.has(cancelled)) {
      this.streams.get(cancelled)?.abort();
      this.streams.delete(cancelled);
    } else if (message.kind === "request") {
      if (isStateless(message)) this.streams.set(message.id, new AbortController());
      const requestSignal = this.streams.get(message.id)?.signal;
      this.ready.then(() => this.post(message, inputSchema, requestSignal));
      if (message.method === "initialize")
        this.ready = new Promise<void>((finish) => {
          this.handshake = { id: message.id, finish };
        });
    } else {
      // Nothing waits for an answer to these, and the next request shows whether the server is gone.
      const posted = this.ready.then(() => this.transport.send(JSON.parse(message.text))).catch(() => undefined);
      if (message.kind === "notification" && message.method === "notifications/initialized") this.ready = posted;
    }
  }

  async close(): Promise<void> {
    await Promise.race([this.transport.terminateSession().catch(() => undefined), sleep(LEAVE_MS)]);
    await this.transport.close();
  }

  private async post(request: Request, inputSchema: unknown, requestSignal: AbortSignal | undefined): Promise<void> {
    const fail = (problem: string, code?: number): void => {
      this.finish(request.id);
      this.listener.failed(request.id, problem, code);
    };
    try {
      await this.transport.send(JSON.parse(request.text), {
        requestSignal,
        headers: Object.fromEntries(isStateless(request) ? mirroredHeaders(inputSchema, request.params.arguments) : []),
        onRequestStreamEnd: () => fail("closed the stream without an answer"),
      });
    } catch (error) {
      // An older server turns the probe away over HTTP. On stdio, "no such method" is what makes a client fall back.
      const isOlder =
        request.method === "server/discover" && error instanceof SdkHttpError && [400, 404, 405].includes(error.status);
      fail(problemOf(error), isOlder ? METHOD_NOT_FOUND : undefined);
    }
  }

  private receive(text: string): void {
    for (const message of readServerLine(text) ?? []) {
      if (message.kind === "response" && message.id !== null) {
        const version = message.result?.protocolVersion;
        if (message.id === this.handshake?.id && typeof version === "string")
          this.transport.setProtocolVersion(version);
        this.finish(message.id);
      }
      this.listener.message(message);
    }
  }

  private finish(id: RequestId): void {
    this.streams.delete(id);
    if (id === this.handshake?.id) this.handshake.finish();
  }
}

/** Reads each response no faster than the client reads from the proxy. */
const pacedFetch =
  (listener: UpstreamListener): FetchLike =>
  async (url, init) => {
    const response = await fetch(url, init);
    if (!response.ok || !response.body) return response;
    const paced = new TransformStream({
      async transform(chunk, controller) {
        await listener.backlog();
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(paced), response);
  };

/** Reaches a server over Streamable HTTP. */
export const overHttp =
  (url: URL, headers: Readonly<Record<string, string>>): Connect =>
  (listener) =>
    new HttpUpstream(
      new StreamableHTTPClientTransport(url, { requestInit: { headers }, fetch: pacedFetch(listener) }),
      listener,
    );
