import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, SallyportError, systemCode } from "../../model/errors.js";
import { BoundedMap } from "../../model/memory.js";
import { replaceFile } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { BUILD } from "../../platform/install.js";
import type { Layer } from "./layer.js";

export const SYSTEM_POLICY = "/etc/sallyport/policy.yaml";
export const userPolicyFile = (stateDir: string): string => join(stateDir, "policy.yaml");
export const workspacePolicyFile = (root: string): string => join(root, "sallyport.yaml");

const MAX_POLICY_BYTES = 4 * 1024 * 1024;
const MAX_REMEMBERED = 64;

export interface PolicySource {
  readonly layer: Layer;
  /** Of the file's bytes: what `sallyport trust` records. */
  readonly hash: string;
}

const remembered = new BoundedMap<string, PolicySource & { readonly bytes: Buffer }>(MAX_REMEMBERED);

/** The sandbox holds the place of an absent policy with an empty directory, so a directory counts as no file. */
function readBytes(file: string): Buffer | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats || stats.isDirectory()) return undefined;
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_POLICY_BYTES) throw new Error(`it is over the limit of ${MAX_POLICY_BYTES / 2 ** 20} MB`);
    return readFileSync(file);
  } catch (error) {
    if (systemCode(error) === "ENOTDIR") return undefined;
    throw new SallyportError("policy-invalid", `${file}: cannot be read: ${messageOf(error)}.`);
  }
}

/** A cache starts with the build and the bytes that it was made from, since comparing those is quicker than hashing them. */
const keyOf = (bytes: Buffer): Buffer => Buffer.concat([Buffer.from(`${BUILD} ${bytes.length}\n`), bytes]);

function readCache(cache: string, key: Buffer): PolicySource | undefined {
  const stored = existsSync(cache) ? readFileSync(cache) : undefined;
  const text = stored?.subarray(0, key.length).equals(key) ? stored.toString("utf8", key.length) : "";
  return text.endsWith("}\n") ? JSON.parse(text) : undefined;
}

function writeCache(cache: string, key: Buffer, source: PolicySource): void {
  try {
    mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
    replaceFile(cache, Buffer.concat([key, Buffer.from(`${JSON.stringify(source)}\n`)]));
  } catch {
    // Without the cache the file is compiled again, which is only slower.
  }
}

/** Reads a policy file as it is now. Parsing YAML costs more than a whole hook, so it is done once for each content. */
export async function readPolicyFile(file: string, stateDir: string): Promise<PolicySource | undefined> {
  const bytes = readBytes(file);
  if (!bytes) return undefined;
  const last = remembered.get(file);
  if (last?.bytes.equals(bytes)) return last;

  const cache = join(stateDir, "cache", `policy-${sha256(file).slice(0, 32)}`);
  const key = keyOf(bytes);
  let source = readCache(cache, key);
  if (!source) {
    const { compilePolicyText } = await import("./policy-compiler.js");
    source = { hash: sha256(bytes), layer: compilePolicyText(file, bytes) };
    if (existsSync(stateDir)) writeCache(cache, key, source);
  }
  remembered.set(file, { bytes, ...source });
  return source;
}
