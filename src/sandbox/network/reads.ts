// Which requests only read.
import type { IncomingMessage } from "node:http";

/** Queries that travel as a POST: the end of the path, and the type of the body. */
type Query = readonly [path: RegExp, type: RegExp];

const GIT_FETCH: Query = [/\/git-upload-pack$/, /^application\/x-git-upload-pack-request$/];
const REGISTRY_QUERIES: readonly Query[] = [
  [/\/-\/npm\/v1\/security\/(?:advisories\/bulk|audits|audits\/quick)$/, /^application\/json\b/],
  [/^\/api\/security-advisories\/?$/, /^application\/x-www-form-urlencoded\b/],
];

/** Servers differ in what they make of dots, escapes and parameters in a path. */
const PLAIN_PATH = /^(?!.*\/\.\.?(?:\/|$))(?:[\w./~@+-]|%20)+$/;

export function isRead({ method, headers }: IncomingMessage, path: string, isRegistry: boolean): boolean {
  if (Object.keys(headers).some((name) => /^(?:upgrade|x-(?:http-)?method(?:-override)?)$/.test(name))) return false;
  if (method !== "POST") {
    const hasBody = headers["transfer-encoding"] !== undefined || Number(headers["content-length"] ?? 0) !== 0;
    return ["GET", "HEAD", "OPTIONS"].includes(method ?? "") && !hasBody;
  }
  const queries = [GIT_FETCH, ...(isRegistry ? REGISTRY_QUERIES : [])];
  return (
    PLAIN_PATH.test(path) && queries.some(([end, type]) => end.test(path) && type.test(headers["content-type"] ?? ""))
  );
}
