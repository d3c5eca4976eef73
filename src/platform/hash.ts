import { closeSync, openSync, readSync } from "node:fs";
import { sha256 as portableSha256 } from "@noble/hashes/sha2.js";

/** Loading `node:crypto` takes a tenth of a hook's time, which pays off only once about this much has been hashed. */
let portableLeft = 8192;
let native: ((algorithm: string, data: string | Uint8Array) => string) | undefined;

export function sha256(data: string | Uint8Array): string {
  portableLeft -= data.length;
  if (portableLeft < 0) native ??= process.getBuiltinModule("node:crypto").hash;
  if (native) return native("sha256", data);
  return Buffer.from(portableSha256(Buffer.from(data))).toString("hex");
}

export function randomId(length = 8): string {
  const bytes = Buffer.alloc(length);
  const source = openSync("/dev/urandom", "r");
  try {
    if (readSync(source, bytes) !== length) throw new Error("/dev/urandom gave too few bytes");
    return bytes.toString("hex");
  } finally {
    closeSync(source);
  }
}

/** JSON with keys in order, so that equal data gives equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value) ?? "null";
  const field = (key: string): string =>
    `${JSON.stringify(key)}:${canonicalJson((value as Record<string, unknown>)[key])}`;
  return `{${Object.keys(value).sort().map(field).join(",")}}`;
}
