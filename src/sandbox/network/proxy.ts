import type { lookup } from "node:dns";
import { createServer, type Server as HttpServer, type IncomingMessage, METHODS, ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { unescape as unescaped } from "node:querystring";
import { TLSSocket } from "node:tls";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, Server } from "proxy-chain";
import { messageOf, systemCode } from "../../model/errors.js";
import { ruleText, type Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { isLoopback, matchesHost } from "../../policy/match-host.js";
import type { NetworkProfile } from "../../policy/reach.js";
import type { KeptBack } from "../secrets/kept-back.js";
import { type Login, WITHHELD_LOGIN } from "../secrets/secret.js";
import type { Authority } from "./authority.js";
import { Exchange, headOf, secretsIn } from "./exchange.js";
import { forward } from "./forward.js";
import { isRead } from "./reads.js";
import { portOf } from "./registries.js";
import { distrustedHost, distrustedProxy, sentStandIn } from "./remarks.js";
import { splice } from "./splice.js";
import { ownAuthority } from "./trust.js";
import { guardedLookup, type Target, Upstream, withoutBrackets } from "./upstream.js";

/** What the proxy needs of the sandboxes that it serves. */
export interface ProxyTerms {
  readonly profile: NetworkProfile;
  /** The user's environment, which may name a proxy of their own. */
  readonly env: Environment;
  readonly stateDir: string;
  /** The user's own files of certificate authorities. */
  readonly authorityFiles: readonly string[];
  /** One for each command that is alive now. */
  keptBack(): readonly KeptBack[];
  /** Whether contained code itself listens on this local port. It must not be handed a real value that way. */
  isOwnServer(port: number): boolean;
  /** Whether a plain request for this address is to be sent on with TLS. */
  needsTls?(host: string, port: number): boolean;
  /** Told the rule that a request lacks. The request waits for the answer, and goes on if that is true. */
  onRefusal(needed: Scope): boolean | Promise<boolean>;
}

const TLS_HANDSHAKE = 0x16;
const HTTP_START = new RegExp(`^(?:${METHODS.join("|")}) `);
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
/** An account's own pages, which no install needs. */
const ACCOUNT_PATH = /\/-\/(?:npm\/v1\/(?:tokens|user)|user)\b/;

const isSameHost = (a: string, b: string): boolean => matchesHost({ action: "read_url", pattern: a }, b, undefined);

/** A host as a rule names it. */
const addressOf = ({ host, port }: Target): string =>
  !isLoopback(host) && (port === 80 || port === 443)
    ? host
    : `${isSameHost(host, "localhost") ? "localhost" : host}:${port}`;

/** The only way out of a sandbox's network. It is handed connections, and listens nowhere itself. */
export class FilteringProxy {
  /** Takes CONNECT requests, and carries the tunnels that need not be looked into. */
  private readonly front = new Server({ prepareRequestFunction: (request) => this.prepareTunnel(request) });
  /** Takes the requests inside the other tunnels. */
  private readonly inner: HttpServer = createServer();
  private readonly targets = new WeakMap<object, Target>();
  private readonly upstream: Upstream;
  private authority: Promise<Authority> | undefined;

  constructor(private readonly terms: ProxyTerms) {
    this.upstream = new Upstream(terms.env, terms.authorityFiles);
    for (const server of [this.front.server.removeAllListeners("request"), this.inner]) {
      server.keepAliveTimeout = 60_000;
      server.on("request", (request, response) => this.serve(request, response));
      server.on("upgrade", (request: IncomingMessage, socket: Socket, early: Buffer) => {
        const response = new ServerResponse(request).on("finish", () => socket.destroySoon());
        socket.unshift(early);
        response.assignSocket(socket);
        this.serve(request, response);
      });
    }
  }

  /** A connection from a client that knows it is talking to a proxy. */
  accept(socket: Socket): void {
    this.front.server.emit("connection", socket.setNoDelay());
    socket.resume();
  }

  /** A connection meant for this host and port, which is looked into unless anything may be sent there. */
  async acceptFor(socket: Socket, host: string, port: number): Promise<void> {
    socket.on("error", () => socket.destroy());
    if (await this.isUntouched(host, port)) return splice(socket, this.dial(host, port));
    socket.setNoDelay().once("data", (first: Buffer) => {
      socket.pause().unshift(first);
      const target = { host, port, isTls: first[0] === TLS_HANDSHAKE };
      if (HTTP_START.test(first.toString("latin1", 0, 16))) this.readRequests(socket, target);
      else (target.isTls ? this.openTls(socket, target) : this.passOther(socket, target)).catch(() => socket.destroy());
    });
    socket.resume();
  }

  close(): void {
    this.upstream.close();
  }

  private remark(withheld: Withheld): void {
    for (const each of this.terms.keptBack()) each.remark(withheld);
  }

  private async loginsAt(host: string, port: number): Promise<Login[]> {
    if (!this.terms.profile.isRegistry(host, port)) return [];
    const logins = await Promise.all(this.terms.keptBack().map((each) => each.logins()));
    return logins.flat().filter((login) => login.port === port && isSameHost(login.host, host));
  }

  private async isUntouched(host: string, port: number): Promise<boolean> {
    const { profile } = this.terms;
    return (
      profile.reach(host, port) === "write" &&
      !profile.isBound(host, port) &&
      (await this.loginsAt(host, port)).length === 0
    );
  }

  private dial(host: string, port: number): Socket {
    return connect({ host: withoutBrackets(host), port, lookup: guardedLookup });
  }

  private async prepareTunnel({ hostname, port }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    // A CONNECT target comes as the client spelled it, and 0x7f.1 is loopback too.
    const host = new URL(`http://${hostname}`).hostname;
    if (await this.isUntouched(host, port)) {
      const upstreamProxyUrl = this.upstream.proxyFor({ host, port, isTls: true });
      return { upstreamProxyUrl, dnsLookup: guardedLookup as typeof lookup };
    }
    // A closed host's tunnel is opened too, since only the request tells which rule it needs. Nothing is dialled for it.
    const tunnel = createServer().removeAllListeners("connection");
    return { customConnectServer: tunnel.on("connection", (socket) => this.acceptFor(socket, host, port)) };
  }

  private readRequests(socket: Socket, target: Target): void {
    this.targets.set(socket, target);
    this.inner.emit("connection", socket);
    socket.resume();
  }

  /** What is not HTTP cannot be told to be a read. */
  private async passOther(socket: Socket, target: Target): Promise<void> {
    const { host, port } = target;
    const needed = { action: "write_url", pattern: addressOf(target) } as const;
    if (this.terms.profile.reach(host, port) === "write" || (await this.terms.onRefusal(needed)))
      splice(socket, this.dial(host, port));
    else socket.destroy();
  }

  private async openTls(socket: Socket, target: Target): Promise<void> {
    this.authority ??= Promise.all([import("./authority.js"), ownAuthority(this.terms.stateDir)]).then(
      ([{ Authority }, pem]) => new Authority(pem),
    );
    const authority = await this.authority;
    const secure = new TLSSocket(socket, {
      isServer: true,
      ALPNProtocols: ["http/1.1", "http/1.0"],
      secureContext: await authority.contextFor(withoutBrackets(target.host)),
      SNICallback: (name, done) => authority.contextFor(name).then((context) => done(null, context), done),
    });
    let isUp = false;
    secure.on("error", () => secure.destroy());
    secure.once("secure", () => {
      isUp = true;
      this.readRequests(secure, target);
    });
    secure.once("close", () => {
      if (!isUp) this.remark(distrustedProxy(addressOf(target)));
    });
  }

  private targetOf(url: URL): Target {
    const [host, port] = [url.hostname, portOf(url)];
    return { host, port, isTls: url.protocol === "https:" || this.terms.needsTls?.(host, port) === true };
  }

  private serve(request: IncomingMessage, response: ServerResponse): void {
    const { url = "" } = request;
    const absolute = /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
    const target = this.targets.get(request.socket) ?? (absolute && this.targetOf(absolute));
    const path = absolute ? absolute.pathname + absolute.search : url;
    if (!target || !path.startsWith("/")) {
      answer(response, 400, "This is Sallyport's proxy. Give it a whole URL.");
      return;
    }
    this.carry(request, response, target, path).catch((error) => {
      const address = addressOf(target);
      if (UNTRUSTED.test(systemCode(error) ?? "")) this.remark(distrustedHost(address, messageOf(error)));
      answer(response, 502, `The sandbox's proxy could not reach ${address}: ${messageOf(error)}.`);
    });
  }

  private async carry(request: IncomingMessage, response: ServerResponse, target: Target, path: string): Promise<void> {
    const { profile } = this.terms;
    const { host, port, isTls } = target;
    const address = addressOf(target);
    const claimed = `http://${request.headers.host ?? host}`;
    const name = URL.canParse(claimed) ? new URL(claimed).hostname : "";
    // One address may serve many sites, and the Host header picks among them.
    if (!isSameHost(host, name) && !(isLoopback(host) && isLoopback(name)))
      return answer(response, 421, `Sallyport's sandbox refused this request. Its Host header is not ${host}.`);

    const isOwnServer = (): boolean => isLoopback(host) && this.terms.isOwnServer(port);
    const isGenuine = isSameHost(host, name) && !isOwnServer();
    const isPrivate = isGenuine && (isTls || isLoopback(host));
    const secrets = this.terms.keptBack().flatMap((each) => each.secrets);
    const bound =
      isPrivate && profile.isBound(host, port) ? secrets.filter((each) => profile.maySend(each.name, host, port)) : [];
    const boundValues = new Set(bound.flatMap(({ swaps }) => swaps.map(({ standIn }) => standIn)));
    const unbound = secrets.filter(({ swaps }) => !swaps.some(({ standIn }) => boundValues.has(standIn)));
    const [stray] = secretsIn(headOf(request), unbound);

    const isRegistry = profile.isRegistry(host, port);
    const reads = isRead(request, path.replace(/\?.*/s, ""), isRegistry);
    const reach = profile.reach(host, port);
    const takesAny = reach === "write" || (isPrivate && !isRegistry && profile.isBound(host, port));
    if (!takesAny && !(reach === "read" && reads)) {
      const sent = isPrivate && !isRegistry ? stray : undefined;
      const needed: Scope = sent
        ? { action: "send_secret", pattern: `${sent.name}@${address}` }
        : { action: reads ? "read_url" : "write_url", pattern: address };
      if (!(await this.terms.onRefusal(needed))) return refuse(response, needed, reach === "none" && isTls);
      bound.push(...secrets.filter((each) => each.name === sent?.name));
    }

    const { authorization = "" } = request.headers;
    const needsLogin =
      reads && isGenuine && (authorization === "" || authorization === WITHHELD_LOGIN || stray !== undefined);
    const login = needsLogin ? loginFor(await this.loginsAt(host, port), path, isTls) : undefined;
    const exchange = new Exchange(bound.flatMap(({ swaps }) => swaps));
    if (login) exchange.conceal(login.authorization.replace(/^\w+ /, ""));
    const report = (text: string): void => {
      for (const each of login ? [] : secretsIn(text, unbound))
        if (!bound.includes(each)) this.remark(sentStandIn(each.name, address, isPrivate));
    };
    report(headOf(request));
    await forward(request, response, {
      exchange,
      onBody: report,
      open: (headers) => {
        // Code could have taken the port while it held back the request's body.
        if ((login || bound.length > 0) && isOwnServer()) throw new Error("a contained server has taken its port");
        const added = login && { authorization: login.authorization };
        return this.upstream.request(target, name, request.method ?? "GET", exchange.path(path), {
          ...headers,
          ...added,
        });
      },
    });
  }
}

/** Of a registry's logins, the one that is most closely for this path. */
function loginFor(logins: readonly Login[], path: string, isTls: boolean): Login | undefined {
  const { pathname } = new URL(`http://registry${path}`);
  return logins
    .filter(
      (login) =>
        (isTls || login.allowsHttp) && pathname.startsWith(login.path) && !ACCOUNT_PATH.test(unescaped(pathname)),
    )
    .toSorted((a, b) => b.path.length - a.path.length)[0];
}

function answer(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain" }).end(`${text}\n`);
}

/** `breaksOff` leaves the body unfinished, so that a download from a closed host fails and is not saved as this text. */
function refuse(response: ServerResponse, needed: Scope, breaksOff: boolean): void {
  const text = `Sallyport's sandbox refused this request. It needs ${ruleText(needed)}.`;
  if (breaksOff)
    response.writeHead(403, { "content-type": "text/plain" }).write(`${text}\n`, () => response.socket?.end());
  else answer(response, 403, text);
}
