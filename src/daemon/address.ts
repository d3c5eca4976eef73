import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { isIPv6 } from "node:net";
import { messageOf, usage } from "../model/errors.js";
import { AccessError } from "./faults.js";

export interface AddressOptions {
  readonly host: string;
  readonly port: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  /** The origin by which people and agents reach the daemon, where that is not the address it listens on. */
  readonly publicUrl?: string;
  /** A proxy in front ends TLS for `publicUrl`. */
  readonly behindProxy?: boolean;
}

export interface Tls {
  readonly cert: Buffer;
  readonly key: Buffer;
}

const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const EVERY_ADDRESS = ["0.0.0.0", "::"];

const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

export const isLoopback = (host: string): boolean =>
  LOOPBACK_NAMES.includes(bracketed(host)) || /^127(?:\.\d{1,3}){3}$/.test(host);

/** The origin of an address that tokens may be sent to: over TLS, or within this machine. */
export function safeOrigin(text: string, what: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== "/") {
    throw usage(`${what} must be a URL with no path, such as https://sallyport.example.com.`);
  }
  if (url.protocol === "https:" || isLoopback(url.hostname)) return url.origin;
  throw usage(`${what} must use https, or tokens would cross the network in the clear.`);
}

function readTls({ tlsCert, tlsKey }: AddressOptions): Tls | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw usage("--tls-cert and --tls-key go together.");
  try {
    return { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
  } catch (error) {
    throw usage(`Cannot read the TLS certificate and key: ${messageOf(error)}.`);
  }
}

/** Refuses a way of listening that would expose tokens. Returns the TLS files' contents, if any. */
export function checkExposure(options: AddressOptions): Tls | undefined {
  const { host, publicUrl, behindProxy } = options;
  const tls = readTls(options);
  if (publicUrl !== undefined) safeOrigin(publicUrl, "--public-url");
  if (!isLoopback(host) && !tls && !behindProxy) {
    throw usage(
      `Listening on ${host} goes beyond loopback, which needs TLS. Give --tls-cert and --tls-key, ` +
        "or declare a proxy that ends TLS with --behind-proxy and --public-url.",
    );
  }
  if (publicUrl === undefined && (behindProxy || EVERY_ADDRESS.includes(host))) {
    throw usage("Give --public-url too: the https:// address at which clients reach this daemon.");
  }
  return tls;
}

/** The names that a daemon answers to. Any other may be a web page's, pointed at this address by its DNS. */
export class Address {
  /** Where it listens. */
  readonly url: string;
  readonly publicUrl: string;
  private readonly origins: ReadonlySet<string>;
  private readonly hosts: ReadonlySet<string>;

  constructor({ host, port, tlsCert, publicUrl }: AddressOptions) {
    const originOf = (name: string): string => new URL(`${tlsCert ? "https" : "http"}://${name}:${port}`).origin;
    this.url = originOf(EVERY_ADDRESS.includes(host) ? "127.0.0.1" : bracketed(host));
    this.publicUrl = publicUrl === undefined ? this.url : new URL(publicUrl).origin;
    this.origins = new Set([this.url, this.publicUrl, ...LOOPBACK_NAMES.map(originOf)]);
    this.hosts = new Set([...this.origins].map((origin) => new URL(origin).host));
  }

  /** A client that is no browser sends no `Origin`. A load balancer may name the address that it connected to. */
  check({ headers, socket }: IncomingMessage): void {
    const { host = "", origin } = headers;
    const reached = `${bracketed(socket.localAddress?.replace(/^::ffff:/, "") ?? "")}:${socket.localPort}`;
    if (!this.hosts.has(host.toLowerCase()) && host !== reached) {
      throw new AccessError("forbidden", "The Host header does not name this daemon. See its --public-url.");
    }
    if (origin !== undefined && !this.origins.has(origin)) {
      throw new AccessError("forbidden", "Requests from another Origin are refused.");
    }
  }
}
