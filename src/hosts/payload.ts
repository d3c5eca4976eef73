import { resolve } from "node:path";
import { LIMITS } from "../model/call.js";
import { textAt, valueAt } from "../model/data.js";
import { SallyportError } from "../model/errors.js";
import { isObject, type JsonObject } from "../model/json.js";

export const unreadable = (why: string): SallyportError =>
  new SallyportError("input-invalid", `The hook's payload cannot be read: ${why}.`);

export const tooLarge = (): SallyportError =>
  new SallyportError(
    "input-too-large",
    `The hook's payload is over the size limit of ${LIMITS.callBytes / 2 ** 20} MB.`,
  );

function parseObject(text: string, what: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
    if (typeof value === "string") value = JSON.parse(value);
  } catch {
    throw unreadable(`${what} is ${text.trim() === "" ? "empty" : "not JSON"}`);
  }
  if (isObject(value)) return value;
  throw unreadable(`${what} is not an object`);
}

export function parsePayload(text: string): JsonObject {
  if (text.length > LIMITS.callBytes) throw tooLarge();
  return parseObject(text.replace(/^\uFEFF/, ""), "it");
}

export function requiredText(payload: JsonObject, ...path: readonly string[]): string {
  const text = textAt(payload, ...path);
  if (text === undefined) throw unreadable(`it has no "${path.join(".")}"`);
  return text;
}

/** A tool's input, which some hosts send as JSON within JSON. */
export function inputAt(payload: JsonObject, ...path: readonly string[]): JsonObject {
  const value = valueAt(payload, ...path) ?? {};
  if (typeof value === "string") return parseObject(value, `"${path.join(".")}"`);
  if (isObject(value)) return value;
  throw unreadable(`"${path.join(".")}" is not an object`);
}

/** The directory that a field names, relative to `base`; or `base`, where the field is absent. */
export function directoryAt(data: JsonObject, field: string, base: string): string {
  const value = valueAt(data, field) ?? ".";
  if (typeof value === "string") return resolve(base, value);
  throw unreadable(`"${field}" is not a path`);
}

/** An event that an adapter does not know may pass only if no tool waits on it. */
export function ignoreEvent(payload: JsonObject, event: string): undefined {
  if (payload.tool_name === undefined) return undefined;
  throw unreadable(`"${event}" is not an event of this host`);
}
