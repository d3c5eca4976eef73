/** Loading it takes a tenth of Node's own start-up, so that waits for its first use. */
export const nodeCrypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");

export const sha256 = (data: string | Uint8Array): string => nodeCrypto().hash("sha256", data);

export const randomId = (length = 8): string => nodeCrypto().randomBytes(length).toString("hex");

/** Turns bytes into their sealed form, and back. The key is 64 hex digits, and must seal nothing else. */
export const crypt = (bytes: Buffer, key: string): Buffer =>
  nodeCrypto().createCipheriv("aes-256-ctr", Buffer.from(key, "hex"), Buffer.alloc(16)).update(bytes);

/** JSON with keys in order, so that equal data gives equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value) ?? "null";
  const field = (key: string): string =>
    `${JSON.stringify(key)}:${canonicalJson((value as Record<string, unknown>)[key])}`;
  return `{${Object.keys(value).sort().map(field).join(",")}}`;
}
