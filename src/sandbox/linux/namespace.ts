import type { ChildProcess } from "node:child_process";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { SallyportError } from "../../model/errors.js";
import { builtFile } from "../../platform/install.js";
import type { NetworkProfile } from "../../policy/reach.js";
import type { FilteringProxy, ProxyTerms } from "../network/proxy.js";
import { splice } from "../network/splice.js";
import type { HolderReply, HolderRequest } from "./holder.js";
import { rulesOtherUsers, startOwner, type UserKind } from "./isolation.js";
import type { ProcessSpace } from "./process-space.js";
import type { Listener } from "./socket-tables.js";

/** The user namespace and the private network, with nothing but loopback, of the commands that were given the same. */
export class Namespace {
  /** The holder's, once it is ready. */
  pid = 0;
  proxyPort = 0;
  isAlive = true;
  readonly ready: Promise<void>;
  private holder: ChildProcess | undefined;
  private readonly waiting = new Map<number, (handle: unknown) => void>();
  private lastId = 0;
  private proxyServer: Server | undefined;
  private proxy: Promise<FilteringProxy> | undefined;

  constructor(
    readonly space: ProcessSpace,
    readonly profile: NetworkProfile,
    private readonly user: UserKind,
    private readonly terms: Omit<ProxyTerms, "profile">,
  ) {
    this.ready = this.start();
    this.ready.catch(() => this.close());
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

  /** Turns away a connection to a port of the user's that is closed to this network, unless a person lets it through. */
  async refuse(socket: Socket, { host, port }: Listener): Promise<void> {
    const isLet = await this.terms.onRefusal({ action: "write_url", pattern: `localhost:${port}` });
    if (socket.destroyed) return;
    if (isLet) splice(socket, connect({ host, port }));
    else socket.resetAndDestroy();
  }

  /** Loaded on first use, since most commands never touch the network. */
  filter(): Promise<FilteringProxy> {
    this.proxy ??= import("../network/proxy.js").then(
      ({ FilteringProxy }) => new FilteringProxy({ ...this.terms, profile: this.profile }),
    );
    return this.proxy;
  }

  close(): void {
    this.isAlive = false;
    this.proxyServer?.close();
    this.proxy?.then(
      (proxy) => proxy.close(),
      () => undefined,
    );
    if (this.holder?.connected) this.holder.disconnect();
    for (const settle of this.waiting.values()) settle(undefined);
  }

  private open(kind: "listen" | "connect", { host, port }: Listener): Promise<unknown> {
    return new Promise((resolve) => {
      if (!this.isAlive || !this.holder?.connected) return resolve(undefined);
      this.waiting.set(++this.lastId, resolve);
      this.holder.send({ kind, id: this.lastId, host, port } satisfies HolderRequest, () => undefined);
    });
  }

  private async start(): Promise<void> {
    const { space } = this;
    await space.ready;
    const ids = ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
    const command = [process.execPath, builtFile("sandbox-helper.js"), "hold"];
    const mapAll = (file: string, text: string): Promise<void> => space.run("tee", [file], text);
    const { child, pid, complaint } = startOwner(
      [...space.entrance, space.program("bwrap")],
      [...ids, "--cap-drop", "ALL", "--unshare-net", ...command],
      "ipc",
      this.user === "root" && rulesOtherUsers() ? mapAll : undefined,
    );
    this.holder = child;
    child.on("message", ({ id }: HolderReply, handle) => {
      this.waiting.get(id)?.(handle);
      this.waiting.delete(id);
    });
    child.on("close", () => this.close());
    this.pid = await pid;
    this.proxyServer = await this.listen({ host: "127.0.0.1", port: 0 }, (socket) => {
      this.filter().then(
        (proxy) => proxy.accept(socket),
        () => socket.destroy(),
      );
    });
    if (!this.proxyServer)
      throw new SallyportError("sandbox-failed", `The sandbox's network did not start. ${complaint()}`);
    this.proxyPort = (this.proxyServer.address() as AddressInfo).port;
  }
}
