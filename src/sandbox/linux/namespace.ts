import { type ChildProcess, spawn } from "node:child_process";
import type { AddressInfo, Server, Socket } from "node:net";
import { SallyportError } from "../../model/errors.js";
import type { Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import { builtFile } from "../../platform/install.js";
import { systemProgram } from "../../platform/programs.js";
import type { NetworkProfile } from "../../policy/reach.js";
import type { FilteringProxy } from "../network/proxy.js";
import type { HolderReply, HolderRequest } from "./holder.js";
import { joinOptions, type UserKind, userOptions } from "./isolation.js";
import type { Listener } from "./socket-tables.js";

/** A private network with nothing but loopback, shared by the commands that have one network profile. */
export class Namespace {
  /** The holder's. */
  pid = 0;
  proxyPort = 0;
  isAlive = true;
  readonly ready: Promise<void>;
  private readonly holder: ChildProcess;
  private readonly waiting = new Map<number, (handle: unknown) => void>();
  private lastId = 0;
  private complaint = "";
  private proxyServer: Server | undefined;
  private proxy: Promise<FilteringProxy> | undefined;

  constructor(
    readonly profile: NetworkProfile,
    private readonly env: Environment,
    private readonly user: UserKind,
    private readonly onRefusal: (needed: Scope) => void,
  ) {
    const command = [process.execPath, builtFile("sandbox-helper.js"), "hold"];
    this.holder = spawn(
      systemProgram("bwrap", env),
      [...userOptions(user), "--unshare-net", "--dev-bind", "/", "/", ...command],
      {
        env: {},
        stdio: ["ignore", "ignore", "pipe", "ipc"],
      },
    );
    this.holder.stderr?.on("data", (chunk) => {
      this.complaint ||= String(chunk).trim();
    });
    this.holder.on("message", ({ id, pid }: HolderReply, handle) => {
      this.pid = pid;
      this.waiting.get(id)?.(handle);
      this.waiting.delete(id);
    });
    this.holder.on("error", () => this.close()).on("exit", () => this.close());
    this.ready = this.openProxy();
    this.ready.catch(() => this.close());
  }

  /** The options with which `nsenter` joins it. */
  get entrance(): string[] {
    return joinOptions(this.pid, this.user);
  }

  /** Undefined where the port is taken. Connections arrive paused. */
  async listen(address: Listener, accept: (socket: Socket) => void): Promise<Server | undefined> {
    const server = (await this.open("listen", address)) as Server | undefined;
    if (server) Object.assign(server, { pauseOnConnect: true });
    return server
      ?.on("error", () => undefined)
      .on("connection", (socket) => accept(socket.on("error", () => undefined)));
  }

  async connect(address: Listener): Promise<Socket | undefined> {
    return (await this.open("connect", address)) as Socket | undefined;
  }

  guard(pids: readonly number[]): void {
    this.send({ kind: "guard", pids });
  }

  /** Loaded on first use, since most commands never touch the network. */
  filter(): Promise<FilteringProxy> {
    this.proxy ??= import("../network/proxy.js").then(
      ({ FilteringProxy }) => new FilteringProxy(this.profile, this.env, this.onRefusal),
    );
    return this.proxy;
  }

  close(): void {
    this.isAlive = false;
    this.proxyServer?.close();
    if (this.holder.connected) this.holder.disconnect();
    for (const settle of this.waiting.values()) settle(undefined);
  }

  private send(request: HolderRequest): void {
    if (this.holder.connected) this.holder.send(request, () => undefined);
  }

  private open(kind: "listen" | "connect", { host, port }: Listener): Promise<unknown> {
    return new Promise((resolve) => {
      if (!this.isAlive) return resolve(undefined);
      this.waiting.set(++this.lastId, resolve);
      this.send({ kind, id: this.lastId, host, port });
    });
  }

  private async openProxy(): Promise<void> {
    this.proxyServer = await this.listen({ host: "127.0.0.1", port: 0 }, (socket) => {
      this.filter().then(
        (proxy) => proxy.accept(socket),
        () => socket.destroy(),
      );
    });
    if (!this.proxyServer)
      throw new SallyportError("sandbox-failed", `The sandbox's network did not start. ${this.complaint}`);
    this.proxyPort = (this.proxyServer.address() as AddressInfo).port;
  }
}
