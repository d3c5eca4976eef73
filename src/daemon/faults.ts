import * as v from "valibot";
import { type ErrorCode, messageOf, SallyportError } from "../model/errors.js";
import { redact } from "../model/redact.js";
import { abridge, visible } from "../model/text.js";

/** How each kind of fault is told, over JSON-RPC and over HTTP. */
const FAULTS = {
  "input-invalid": { rpc: -32602, status: 400 },
  usage: { rpc: -32602, status: 400 },
  unauthenticated: { rpc: -32001, status: 401 },
  forbidden: { rpc: -32003, status: 403 },
  "not-found": { rpc: -32004, status: 404 },
  "input-too-large": { rpc: -32013, status: 413 },
  "limit-reached": { rpc: -32029, status: 429 },
  "store-failed": { rpc: -32053, status: 503 },
  "policy-invalid": { rpc: -32050, status: 500 },
  internal: { rpc: -32603, status: 500 },
} as const;

type FaultCode = keyof typeof FAULTS;
export type Fault = (typeof FAULTS)[FaultCode] & { readonly code: FaultCode; readonly message: string };

/** A caller who is not known, or who may not do what was asked. */
export class AccessError extends Error {
  constructor(
    readonly code: "unauthenticated" | "forbidden",
    message: string,
  ) {
    super(message);
  }
}

const isFaultCode = (code: ErrorCode | FaultCode): code is FaultCode => Object.hasOwn(FAULTS, code);

export function faultOf(error: unknown): Fault {
  const given = error instanceof SallyportError || error instanceof AccessError ? error.code : "internal";
  const code = isFaultCode(given) ? given : "internal";
  return { ...FAULTS[code], code, message: abridge(redact(messageOf(error)), 2000) };
}

/** Tells whoever runs the daemon of something that no client hears of. */
export function warn(what: string, error: unknown): void {
  process.stderr.write(`sallyport: ${what}: ${visible(faultOf(error).message)}\n`);
}

function problemOf({ path, expected, message }: v.BaseIssue<unknown>): string {
  if (path?.at(-1)?.origin !== "key") return message;
  return expected === "never" ? "there is no such parameter" : "is missing";
}

/** Reads a client's data, or says which field is wrong. */
export function readWith<Output>(schema: v.GenericSchema<unknown, Output>, data: unknown): Output {
  const { success, output, issues } = v.safeParse(schema, data, { abortEarly: true });
  if (success) return output;
  throw new SallyportError("input-invalid", `${v.getDotPath(issues[0]) ?? "params"}: ${problemOf(issues[0])}`);
}
