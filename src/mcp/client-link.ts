import type { Writable } from "node:stream";
import type { RequestId } from "@modelcontextprotocol/client";
import type { JsonObject } from "../model/json.js";
import { randomId } from "../platform/hash.js";
import { cancellation, type Message, type Response, request } from "./message.js";

/** The way back to the client, which the server's own requests and the proxy's share. */
export class ClientLink {
  /** The server never sees this, so none of its ids can equal one of the proxy's. */
  private readonly prefix = `sallyport-${randomId(16)}-`;
  private count = 0;
  private readonly waiting = new Map<RequestId, (result: JsonObject | undefined) => void>();
  private isClosed = false;
  private drained: Promise<void> | undefined;

  constructor(private readonly output: Writable) {}

  send({ text }: Message): void {
    this.output.write(`${text}\n`);
  }

  /** Where the client is behind with its reading, settles once it has caught up. */
  backlog(): Promise<void> | undefined {
    if (!this.output.writableNeedDrain) return undefined;
    this.drained ??= new Promise((resolve) => {
      this.output.once("drain", () => {
        this.drained = undefined;
        resolve();
      });
    });
    return this.drained;
  }

  /** A request of the proxy's own. Undefined where the client answers with an error, leaves, or `signal` aborts. */
  query(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject | undefined> {
    const id = `${this.prefix}${this.count++}`;
    return new Promise((resolve) => {
      if (this.isClosed || signal.aborted) return resolve(undefined);
      this.waiting.set(id, resolve);
      signal.addEventListener("abort", () => {
        if (this.waiting.delete(id)) this.send(cancellation(id, "the question is no longer open"));
        resolve(undefined);
      });
      this.send(request(id, method, params));
    });
  }

  /** Whether the response was for the proxy, even if it came too late. */
  claims({ id, result }: Response): boolean {
    if (typeof id !== "string" || !id.startsWith(this.prefix)) return false;
    this.waiting.get(id)?.(result);
    this.waiting.delete(id);
    return true;
  }

  /** The client will write nothing more. */
  close(): void {
    this.isClosed = true;
    for (const resolve of this.waiting.values()) resolve(undefined);
    this.waiting.clear();
  }
}
