import { lookup } from "node:dns";
import { createServer, type Server as HttpServer, type IncomingMessage } from "node:http";
import { connect, type LookupFunction, type Socket } from "node:net";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { ruleText, type Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import { textAt } from "../../platform/files.js";
import { isLoopback } from "../../policy/match-host.js";
import type { NetworkProfile } from "../../policy/reach.js";
import { splice } from "./splice.js";

const TLS_HANDSHAKE = 0x16;
const LINK_LOCAL = /^(?:::ffff:)?169\.254\.|^fe[89ab]|^::ffff:127\./i;

/** Git asks for objects with a POST, which is still a read. */
function isRead({ method, headers, url = "" }: IncomingMessage): boolean {
  if (method === "POST") {
    return /^[^?#]*\/git-upload-pack$/.test(url) && headers["content-type"] === "application/x-git-upload-pack-request";
  }
  const hasBody = headers["transfer-encoding"] !== undefined || Number(headers["content-length"] ?? 0) !== 0;
  return ["GET", "HEAD", "OPTIONS"].includes(method ?? "") && !hasBody && headers.upgrade === undefined;
}

const isInHostsFile = (host: string): boolean => (textAt("/etc/hosts") ?? "").split(/\s+/).includes(host);

/** Whoever controls an allowed name must not be able to point it at this machine, or at its cloud's metadata. */
const guardedLookup: LookupFunction = (host, options, callback) =>
  lookup(host.endsWith(".localhost") ? "localhost" : host, options, (error, found, family) => {
    const addresses = error ? [] : typeof found === "string" ? [found] : found.map(({ address }) => address);
    const isLocal = addresses.some((address) => isLoopback(address) || LINK_LOCAL.test(address));
    const isMisled = isLocal && !isLoopback(host) && !isInHostsFile(host);
    callback(isMisled ? new Error(`${host} resolves to a local address`) : error, found, family);
  });

/** The user's own proxy for a host, where they have one. */
function upstreamFor(env: Environment, host: string, isHttp: boolean): string | undefined {
  const direct = (env.no_proxy ?? env.NO_PROXY ?? "").split(/[\s,]+/).map((entry) => entry.replace(/^\*?\./, ""));
  if (isLoopback(host) || direct.some((entry) => entry === "*" || `.${host}`.endsWith(`.${entry}`))) return undefined;
  const url = isHttp ? env.http_proxy || env.HTTP_PROXY : env.https_proxy || env.HTTPS_PROXY;
  return url ? url.replace(/^(?!\w+:\/\/)/, "http://") : undefined;
}

/** The only way out of a sandbox's network. It is handed connections, and listens nowhere itself. */
export class FilteringProxy {
  private readonly proxy = new Server({ prepareRequestFunction: (request) => this.prepare(request) });

  constructor(
    private readonly profile: NetworkProfile,
    private readonly env: Environment,
    /** Told the rule that would have let a refused request through. */
    private readonly onRefusal: (needed: Scope) => void,
  ) {}

  /** A connection from a client that knows it is talking to a proxy. */
  accept(socket: Socket): void {
    this.proxy.server.emit("connection", socket);
    socket.resume();
  }

  /** A connection meant for a host that may only be read: TLS may pass, and anything else must be HTTP that reads. */
  acceptForReading(socket: Socket, host: string, port: number): void {
    socket.on("error", () => socket.destroy());
    socket.once("data", (first: Buffer) => {
      socket.pause().unshift(first);
      if (first[0] === TLS_HANDSHAKE && !this.profile.passesTls(host, port)) {
        this.refuse("write_url", host, port);
        socket.destroy();
      } else if (first[0] === TLS_HANDSHAKE) {
        splice(socket, connect({ host: host.replace(/^\[|\]$/g, ""), port, lookup: guardedLookup }));
      } else {
        this.readerOf(host, port).emit("connection", socket);
        socket.resume();
      }
    });
    socket.resume();
  }

  private readerOf(host: string, port: number): HttpServer {
    const server = createServer((request, response) => {
      request.url = `http://${host}:${port}${request.url?.startsWith("/") ? request.url : "/"}`;
      void this.proxy.onRequest(request, response);
    });
    return server.on("clientError", (_error, socket) => {
      this.refuse("write_url", host, port);
      socket.destroy();
    });
  }

  private refuse(action: "read_url" | "write_url", host: string, port: number): RequestError {
    const isUsual = !isLoopback(host) && (port === 80 || port === 443);
    const needed = { action, pattern: isUsual ? host : `${host}:${port}` };
    this.onRefusal(needed);
    return new RequestError(`Sallyport's sandbox refused this request. It needs ${ruleText(needed)}.\n`, 403);
  }

  private prepare({ hostname, port, isHttp, request }: PrepareRequestFunctionOpts): PrepareRequestFunctionResult {
    // A CONNECT target comes as the client spelled it, and 0x7f.1 is loopback too.
    const host = new URL(`http://${hostname}`).hostname;
    const reach = this.profile.reach(host, port);
    const sends = isHttp && !isRead(request);
    if (reach === "none" || (sends && reach === "read"))
      throw this.refuse(sends ? "write_url" : "read_url", host, port);
    const upstreamProxyUrl = upstreamFor(this.env, host, isHttp);
    if (isHttp || reach === "write" || (upstreamProxyUrl && port !== 80)) {
      return { upstreamProxyUrl, dnsLookup: guardedLookup as typeof lookup };
    }
    const tunnel = createServer().removeAllListeners("connection");
    return { customConnectServer: tunnel.on("connection", (socket) => this.acceptForReading(socket, host, port)) };
  }
}
