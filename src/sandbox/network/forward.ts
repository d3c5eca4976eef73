// Carries one permitted request to its host, and the response back.
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Exchange } from "./exchange.js";
import { splice } from "./splice.js";

/** They describe one connection, and do not travel further. */
const HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
/** A larger body that has to be rewritten is sent in chunks, with no stated length. */
const MAX_BUFFERED_BYTES = 8 * 1024 * 1024;

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP.test(name)));

export interface Route {
  readonly exchange: Exchange;
  /** Starts the request to the real host. */
  open(headers: IncomingHttpHeaders): ClientRequest;
  /** Shown the first bytes of the body, as the client sent them. */
  onBody(bytes: string): void;
}

/** The body as it is sent on, with the header that tells where it ends. */
async function bodyOf(request: IncomingMessage, route: Route): Promise<[IncomingHttpHeaders, Readable | undefined]> {
  const { "content-length": stated, "transfer-encoding": chunks } = request.headers;
  if (chunks === undefined && !Number(stated)) return [stated ? { "content-length": "0" } : {}, undefined];
  const rewrite = route.exchange.requestBody(request.headers);
  const body = Readable.from(
    (async function* () {
      let isFirst = true;
      for await (const chunk of request) {
        if (isFirst) route.onBody(chunk.toString("latin1"));
        isFirst = false;
        yield chunk;
      }
    })(),
  );
  const inChunks = { "transfer-encoding": "chunked" };
  if (!rewrite) return [stated ? { "content-length": stated } : inChunks, body];
  pipeline(body, rewrite).catch(() => undefined);
  if (!(Number(stated) <= MAX_BUFFERED_BYTES)) return [inChunks, rewrite];
  const whole = await buffer(rewrite);
  return [{ "content-length": String(whole.length) }, Readable.from(whole)];
}

/** Rejects where the host could not be reached, or either side broke off. */
export async function forward(request: IncomingMessage, response: ServerResponse, route: Route): Promise<void> {
  const { exchange } = route;
  const [framing, body] = await bodyOf(request, route);
  const { "content-length": _stated, ...headers } = endToEnd(request.headers);
  const { upgrade } = request.headers;
  const switching = upgrade === undefined ? {} : { connection: "upgrade", upgrade };
  const send = (): Promise<[IncomingMessage, Socket?, Buffer?]> =>
    new Promise((resolve, reject) => {
      const outgoing = route.open({ ...exchange.requestHeaders(headers), ...framing, ...switching });
      response.once("close", () => response.writableFinished || outgoing.destroy());
      outgoing.on("response", (answer) => resolve([answer])).on("upgrade", (...switched) => resolve(switched));
      outgoing.on("error", (error) => {
        // The host may close an idle connection just as it is used again.
        const isRepeatable =
          outgoing.reusedSocket && request.method === "GET" && !body && !response.headersSent && !response.destroyed;
        if (isRepeatable) resolve(send());
        else reject(error);
      });
      if (body) pipeline(body, outgoing).catch(() => undefined);
      else outgoing.end();
    });

  const [answer, switched, early] = await send();
  const { statusCode = 502, statusMessage = "" } = answer;
  const hasBody = !switched && request.method !== "HEAD" && statusCode !== 204 && statusCode !== 304;
  const shown = exchange.response(switched ? answer.headers : endToEnd(answer.headers), hasBody);
  response.writeHead(statusCode, exchange.responseText(statusMessage), shown.headers);
  if (switched) {
    response.flushHeaders();
    if (early?.length) switched.unshift(early);
    return splice(request.socket, switched.setTimeout(0));
  }
  // A stream of events may be silent at first, and its client waits for the headers.
  if (answer.headers["content-length"] === undefined) response.flushHeaders();
  await pipeline([answer, ...shown.steps, response]);
}
