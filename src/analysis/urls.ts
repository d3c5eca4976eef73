import type { UrlEffect } from "../model/effect.js";

const DEFAULT_PORTS: Readonly<Record<string, number>> = { http: 80, https: 443, ws: 80, wss: 443, ftp: 21, ssh: 22 };

/** The effect of reaching a URL, `host`, `host:port` or `user@host:path`. It has no host where clients could disagree. */
export function urlEffect(kind: UrlEffect["kind"], text: string): UrlEffect {
  const [, scheme, authority = ""] = /^(?:([a-z][a-z\d+.-]*):\/\/)?([^/?#]*)/is.exec(text) ?? [];
  // Browsers end the host at a backslash and curl does not; curl expands braces into several hosts.
  if (/[\\\s{}]|@.*@/.test(authority)) return { kind };
  const hostAndPort =
    scheme === undefined ? authority.replace(/^((?:[^@]*@)?[^:@[]+):(?!\d+$)[^@]*$/, "$1") : authority;
  if (!URL.canParse(`http://${hostAndPort}`)) return { kind };
  const host = new URL(`http://${hostAndPort}`).hostname;
  const written = /:(\d+)$/.exec(hostAndPort)?.[1];
  const port = written === undefined ? DEFAULT_PORTS[scheme?.toLowerCase() ?? "http"] : Number(written);
  return port === undefined ? { kind, host } : { kind, host, port };
}
