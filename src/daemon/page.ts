import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import { builtFile } from "../platform/install.js";

/** Nothing but the page's own files runs or loads, no string can become markup, and no other page can frame it. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** On every response. */
export const SAFE_HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "cache-control": "no-store",
};

/** The inbox's files, read once. No request names a path on the disk. */
export function pageRoutes(): Hono {
  const routes = new Hono();
  const directory = builtFile("inbox");
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const content = new Uint8Array(readFileSync(join(directory, name)));
    const headers = { "content-type": getMimeType(name) ?? "application/octet-stream", "cache-control": "no-cache" };
    routes.get(name === "index.html" ? "/" : `/${name}`, compress(), etag(), (c) => c.body(content, 200, headers));
  }
  return routes;
}
