// How the proxy reaches real hosts: directly, or through the user's own proxy.
import { lookup } from "node:dns";
import { type ClientRequest, Agent as HttpAgent, request as httpRequest, type OutgoingHttpHeaders } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { type ConnectionOptions, createSecureContext, type SecureContext } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { remembered } from "../../model/memory.js";
import type { Environment } from "../../model/site.js";
import { textAt } from "../../platform/files.js";
import { isLoopback } from "../../policy/match-host.js";
import { trustedAuthorities } from "./trust.js";

/** What contained code dialled. An IPv6 address is in brackets. */
export interface Target {
  readonly host: string;
  readonly port: number;
  readonly isTls: boolean;
}

const LINK_LOCAL = /^(?:::ffff:)?169\.254\.|^fe[89ab]|^::ffff:127\./i;

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, "");

const isInHostsFile = (host: string): boolean => (textAt("/etc/hosts") ?? "").split(/\s+/).includes(host);

/** Whoever controls an allowed name must not be able to point it at this machine, or at its cloud's metadata. */
export const guardedLookup: LookupFunction = (host, options, callback) =>
  lookup(host.endsWith(".localhost") ? "localhost" : host, options, (error, found, family) => {
    const addresses = error ? [] : typeof found === "string" ? [found] : found.map(({ address }) => address);
    const isLocal = addresses.some((address) => isLoopback(address) || LINK_LOCAL.test(address));
    const isMisled = isLocal && !isLoopback(host) && !isInHostsFile(host);
    callback(isMisled ? new Error(`${host} resolves to a local address`) : error, found, family);
  });

export class Upstream {
  private readonly agents = new Map<string, HttpAgent>();
  private trusted: SecureContext | undefined;

  constructor(
    private readonly env: Environment,
    /** The user's own files of certificate authorities. */
    private readonly authorityFiles: readonly string[],
  ) {}

  /** The user's own proxy for a host, where they have one. */
  proxyFor({ host, isTls }: Target): string | undefined {
    const { env } = this;
    const direct = (env.no_proxy ?? env.NO_PROXY ?? "").split(/[\s,]+/).map((entry) => entry.replace(/^\*?\./, ""));
    if (isLoopback(host) || direct.some((entry) => entry === "*" || `.${host}`.endsWith(`.${entry}`))) return undefined;
    const url = isTls ? env.https_proxy || env.HTTPS_PROXY : env.http_proxy || env.HTTP_PROXY;
    return url ? url.replace(/^(?!\w+:\/\/)/, "http://") : undefined;
  }

  /** Over TLS nothing is sent until the host has shown a trusted certificate for `name`. Redirects are not followed. */
  request(target: Target, name: string, method: string, path: string, headers: OutgoingHttpHeaders): ClientRequest {
    const { host, port, isTls } = target;
    const options = { host: withoutBrackets(host), port, method, path, headers, agent: this.agentFor(target) };
    if (!isTls) return httpRequest({ ...options, lookup: guardedLookup });
    const verified: RequestOptions & Pick<ConnectionOptions, "secureContext"> = {
      ...options,
      lookup: guardedLookup,
      servername: isIP(withoutBrackets(name)) ? "" : name,
      secureContext: this.trustedContext(),
      rejectUnauthorized: true,
    };
    return httpsRequest(verified);
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private trustedContext(): SecureContext {
    this.trusted ??= createSecureContext({ ca: trustedAuthorities(this.authorityFiles) });
    return this.trusted;
  }

  private agentFor(target: Target): HttpAgent {
    const proxy = this.proxyFor(target);
    return remembered(this.agents, `${target.isTls} ${proxy}`, () => this.newAgent(target.isTls, proxy));
  }

  private newAgent(isTls: boolean, proxy: string | undefined): HttpAgent {
    // With a time-out of its own, an agent lets an idle connection go before the server says that it will.
    const options = { keepAlive: true, timeout: 4000 };
    if (proxy === undefined) return isTls ? new HttpsAgent(options) : new HttpAgent(options);
    if (proxy.startsWith("socks")) return new SocksProxyAgent(proxy, { keepAlive: true });
    const toProxy = { keepAlive: true, ...(proxy.startsWith("https:") && { secureContext: this.trustedContext() }) };
    return isTls ? new HttpsProxyAgent(proxy, toProxy) : new HttpProxyAgent(proxy, toProxy);
  }
}
