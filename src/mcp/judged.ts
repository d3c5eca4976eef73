import { RESOURCE_READ } from "../analysis/mcp.js";
import { isObject, type JsonObject } from "../model/json.js";
import { isStateless } from "./generation.js";
import { failure, type Request, type Response, success } from "./message.js";

const TOOL_CALL = "tools/call";
/** From the range that JSON-RPC leaves to applications. */
const REFUSED = -31001;

/** What a judged request asks for. */
export type Target =
  | { readonly kind: "tool"; readonly name: string; readonly input: JsonObject }
  | { readonly kind: "resource"; readonly uri: string };

/** Some servers' decoders ignore case, so another spelling is held to be the same word. */
const folded = (text: string): string => text.trim().toUpperCase().toLowerCase();

export const isJudged = (method: string): boolean => [TOOL_CALL, RESOURCE_READ].includes(folded(method));

export function targetOf({ method, params }: Request): Target | { readonly kind: "unreadable"; readonly why: string } {
  const unreadable = (why: string) => ({ kind: "unreadable", why }) as const;
  const misspelt = Object.keys(params).find(
    (key) => key !== folded(key) && ["name", "arguments", "uri"].includes(folded(key)),
  );
  if (method !== folded(method)) return unreadable(`write the method as "${folded(method)}"`);
  if (misspelt !== undefined) return unreadable(`write the parameter as "${folded(misspelt)}"`);
  const { name, uri } = params;
  const input = params.arguments ?? {};
  if (method === RESOURCE_READ)
    return typeof uri === "string" ? { kind: "resource", uri } : unreadable('"uri" must be text');
  if (typeof name !== "string" || name === "") return unreadable('"name" must be the name of a tool');
  return isObject(input) ? { kind: "tool", name, input } : unreadable('"arguments" must be an object');
}

/** For a tool, a result that the model reads. A resource has no such result, so its refusal is an error. */
export function refusal(request: Request, text: string): Response {
  if (request.method !== TOOL_CALL) return failure(request.id, REFUSED, text);
  const result = { content: [{ type: "text", text }], isError: true };
  return success(request.id, isStateless(request) ? { ...result, resultType: "complete" } : result);
}
