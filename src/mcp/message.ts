import { INVALID_REQUEST, isSpecType, PARSE_ERROR, type RequestId } from "@modelcontextprotocol/client";
import { visit } from "jsonc-parser";
import { LIMITS } from "../model/call.js";
import { asObject, isObject, type JsonObject } from "../model/json.js";

/** A message keeps its text, which is what is passed on: decoding and encoding again would round large numbers. */
interface Written {
  readonly text: string;
}

export interface Notification extends Written {
  readonly kind: "notification";
  readonly method: string;
  readonly params: JsonObject;
}

export interface Request extends Omit<Notification, "kind"> {
  readonly kind: "request";
  readonly id: RequestId;
}

export interface Response extends Written {
  readonly kind: "response";
  readonly id: RequestId | null;
  /** Absent for an error. */
  readonly result?: JsonObject;
}

export type Message = Request | Notification | Response;

/** Something that is not a message, and how to say so. */
export interface Fault {
  readonly kind: "fault";
  readonly id: RequestId | null;
  readonly code: number;
  readonly problem: string;
}

export const isId = (value: unknown): value is RequestId => typeof value === "string" || typeof value === "number";

function classify(value: unknown, text: string): Message | undefined {
  if (!isObject(value) || value.jsonrpc !== "2.0") return undefined;
  const { id, method, params, result } = value;
  if (typeof method === "string") {
    const call = { method, params: asObject(params), text };
    return isId(id) ? { kind: "request", id, ...call } : { kind: "notification", ...call };
  }
  if (!("result" in value || "error" in value)) return undefined;
  return { kind: "response", id: isId(id) ? id : null, text, ...(isObject(result) && { result }) };
}

function decode(line: string): { value: unknown } | undefined {
  try {
    return { value: JSON.parse(line) };
  } catch {
    return undefined;
  }
}

/** What a server wrote. It is held to the envelope only, and the client may ask more of it. Undefined is rubbish. */
export function readServerLine(line: string): Message[] | undefined {
  const { value } = decode(line) ?? {};
  const messages = Array.isArray(value)
    ? value.map((item) => classify(item, JSON.stringify(item)))
    : [classify(value, line)];
  return messages.length > 0 && messages.every((message) => message !== undefined) ? messages : undefined;
}

interface Item {
  readonly text: string;
  readonly repeatsKey: boolean;
}

/** Cuts valid JSON into the messages of a batch, or leaves it whole. Throws where it is nested too deeply. */
function itemsOf(line: string, isBatch: boolean): Item[] {
  const items: Item[] = [];
  const open: Set<string>[] = [];
  const top = isBatch ? 1 : 0;
  let start = 0;
  let repeatsKey = false;
  const begin = (offset: number): void => {
    if (open.length === top) [start, repeatsKey] = [offset, false];
    if (open.push(new Set()) > 2 * LIMITS.depth) throw new RangeError();
  };
  const end = (offset: number, length: number): void => {
    open.pop();
    if (open.length === top) items.push({ text: line.slice(start, offset + length), repeatsKey });
  };
  visit(line, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onLiteralValue(_value, offset, length) {
      begin(offset);
      end(offset, length);
    },
    onObjectProperty(key) {
      repeatsKey ||= open.at(-1)?.has(key) === true;
      open.at(-1)?.add(key);
    },
  });
  return items;
}

const invalid = (problem: string, id: RequestId | null = null): Fault => ({
  kind: "fault",
  id,
  code: INVALID_REQUEST,
  problem,
});

function readItem(value: unknown, { text, repeatsKey }: Item): Message | Fault {
  const { id, method } = asObject(value);
  const replyTo = isId(id) && method !== undefined ? id : null;
  // Decoders disagree on which of two equal keys counts, so the server might run what was not judged.
  if (repeatsKey) return invalid("the message has the same key twice", replyTo);
  const message = isSpecType.JSONRPCMessage(value) ? classify(value, text) : undefined;
  return message ?? invalid("this is not a JSON-RPC 2.0 message", replyTo);
}

/** What a client wrote. It is held to the protocol, so that the server can read it in one way only. */
export function readClientLine(written: string): (Message | Fault)[] {
  const decoded = decode(written);
  if (!decoded) return [{ kind: "fault", id: null, code: PARSE_ERROR, problem: "the line is not JSON" }];
  const { value } = decoded;
  const values: unknown[] = Array.isArray(value) ? value : [value];
  if (values.length === 0) return [invalid("the batch is empty")];
  try {
    // In JSON a carriage return is white space, and to some servers it starts a new message.
    const items = itemsOf(written.replaceAll("\r", " "), Array.isArray(value));
    return items.map((item, index) => readItem(values[index], item));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const { id } = asObject(value);
    return [invalid(`the message is nested deeper than the limit of ${2 * LIMITS.depth}`, isId(id) ? id : null)];
  }
}

const write = (fields: JsonObject): string => JSON.stringify({ jsonrpc: "2.0", ...fields });

export const request = (id: RequestId, method: string, params: JsonObject): Request => ({
  kind: "request",
  id,
  method,
  params,
  text: write({ id, method, params }),
});

export const CANCELLATION = "notifications/cancelled";

export function cancellation(requestId: RequestId, reason: string): Notification {
  const params = { requestId, reason };
  return { kind: "notification", method: CANCELLATION, params, text: write({ method: CANCELLATION, params }) };
}

export const success = (id: RequestId, result: JsonObject): Response => ({
  kind: "response",
  id,
  result,
  text: write({ id, result }),
});

export const failure = (id: RequestId | null, code: number, message: string): Response => ({
  kind: "response",
  id,
  text: write({ id, error: { code, message } }),
});
