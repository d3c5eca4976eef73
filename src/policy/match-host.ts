import { perObject } from "../model/memory.js";
import type { Scope } from "../model/policy.js";

export interface HostPattern {
  /** A host, `*.example.com` for everything below one, or `*`. */
  readonly host: string;
  readonly port?: number;
}

export const isLoopback = (host: string): boolean =>
  /^(?:localhost|.+\.localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[?::1?\]?|\[::ffff:7f[\da-f]{2}:[\da-f]+\])\.?$/.test(
    host,
  );

/** The spellings of one host become one: lower case, no final dot, and `localhost` for its usual addresses. */
const canonical = (host: string): string =>
  host
    .toLowerCase()
    .replace(/\.$/, "")
    .replace(/^(?:127\.0\.0\.1|0\.0\.0\.0|\[?::1\]?|\[::ffff:7f00:1\])$/, "localhost");

/** Undefined where the text is not a host with an optional scheme and port. */
export function parseHostPattern(text: string): HostPattern | undefined {
  const [, wild = "", name, port] =
    /^(?:[a-z]+:\/\/)?(\*\.)?(\*|\[[\da-f:.]+\]|[^\s/:@*?#\\]+)(?::(\d{1,5}|\*))?\/?$/i.exec(text) ?? [];
  if (name === undefined) return undefined;
  const plain = name === "*" || /^[a-z][a-z\d.-]*$/.test(name);
  if (!plain && !URL.canParse(`http://${name}`)) return undefined;
  const host = wild + canonical(plain ? name : new URL(`http://${name}`).hostname);
  return port === undefined || port === "*" ? { host } : { host, port: Number(port) };
}

const patternOf = perObject((scope: Scope): HostPattern | undefined => parseHostPattern(scope.pattern));

/** A rule with no port holds for every port. */
export function matchesHost(scope: Scope, host: string, port: number | undefined): boolean {
  const pattern = patternOf(scope);
  if (!pattern || (pattern.port !== undefined && pattern.port !== port)) return false;
  if (pattern.host === "*") return true;
  return pattern.host.startsWith("*.")
    ? canonical(host).endsWith(pattern.host.slice(1))
    : canonical(host) === pattern.host;
}
