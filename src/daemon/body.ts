import type { IncomingMessage } from "node:http";
import { SallyportError } from "../model/errors.js";
import { asObject, type JsonObject } from "../model/json.js";

/** A client that is cut off while it still sends sees a broken pipe, and not the refusal, so it may finish first. */
const DISCARD_MS = 2000;

/** A request's body as text. Nothing past the limit is kept. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = (): void =>
      reject(new SallyportError("input-too-large", `The body is too large: the limit is ${maxBytes} bytes.`));
    const chunks: Buffer[] = [];
    let size = 0;
    let discarding = Number(request.headers["content-length"]) > maxBytes ? setTimeout(refuse, DISCARD_MS) : undefined;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) discarding ??= setTimeout(refuse, DISCARD_MS);
      else chunks.push(chunk);
    });
    request.on("end", () => (discarding ? refuse() : resolve(new TextDecoder().decode(Buffer.concat(chunks)))));
    request.on("error", reject);
  });
}

export async function readJsonBody(request: IncomingMessage, maxBytes: number): Promise<JsonObject> {
  const text = await readBody(request, maxBytes);
  try {
    return asObject(JSON.parse(text || "{}"));
  } catch {
    throw new SallyportError("input-invalid", "The body is not JSON.");
  }
}
