// The helper's side of front.ts: one such process for each command that serves a port.
import { type ChildProcess, spawn } from "node:child_process";
import { createServer, type Server } from "node:net";
import { randomId } from "../../../platform/hash.js";
import { builtFile } from "../../../platform/install.js";
import type { Namespace } from "../namespace.js";
import { describe } from "../queries.js";
import type { Run } from "../run.js";
import type { FrontReply, FrontRequest } from "./front.js";
import type { Accept, Opener, Opening } from "./ports.js";

const STOP_GRACE_MS = 3000;

class Front {
  private readonly child: ChildProcess;
  /** By port, where the process passes its connections. */
  private readonly inlets = new Map<number, Server>();
  private readonly waiting = new Map<number, (isListening: boolean) => void>();
  private lastId = 0;

  constructor(onEnd: (killedAt: readonly number[]) => void) {
    this.child = spawn(process.execPath, [builtFile("sandbox-helper.js"), "front"], {
      cwd: "/",
      env: {},
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", ({ id, isListening }: FrontReply) => {
      this.waiting.get(id)?.(isListening);
      this.waiting.delete(id);
    });
    const ended = (signal: unknown): void => {
      for (const settle of this.waiting.values()) settle(false);
      onEnd(signal ? [...this.inlets.keys()] : []);
    };
    this.child.on("error", () => ended(undefined)).on("exit", (_, signal) => ended(signal));
  }

  async open(port: number, accept: Accept): Promise<Opening | undefined> {
    // An abstract socket belongs to the user's network, so no sandbox sees it.
    const path = `\0sallyport-${randomId(16)}`;
    const inlet = createServer({ allowHalfOpen: true, pauseOnConnect: true }, (socket) =>
      accept(socket.on("error", () => undefined)),
    );
    this.inlets.set(port, inlet.on("error", () => undefined).listen(path));
    const opening = { isOpen: () => this.inlets.get(port) === inlet, close: () => this.close(port) };
    if (await this.ask(port, path)) return opening;
    await opening.close();
    return undefined;
  }

  /** The ports are free once this settles. */
  async end(): Promise<void> {
    await Promise.all([...this.inlets.keys()].map((port) => this.close(port)));
    if (this.child.connected) this.child.disconnect();
  }

  private async close(port: number): Promise<void> {
    this.inlets.get(port)?.close();
    this.inlets.delete(port);
    await this.ask(port);
  }

  private ask(port: number, path?: string): Promise<boolean> {
    return new Promise((resolve) => {
      if (!this.child.connected) return resolve(false);
      this.waiting.set(++this.lastId, resolve);
      this.child.send({ id: this.lastId, port, path } satisfies FrontRequest, (error) => error && resolve(false));
    });
  }
}

export class Fronts implements Opener {
  private readonly fronts = new Map<Run, Front>();

  constructor(private readonly runsIn: (namespace: Namespace) => Run[]) {}

  async open(origin: Namespace, port: number, accept: Accept): Promise<Opening | undefined> {
    const run = this.serving(origin, [port])[0] ?? this.runsIn(origin)[0];
    if (!run) return undefined;
    const front = this.fronts.get(run) ?? this.start(run);
    return front.open(port, accept);
  }

  private start(run: Run): Front {
    const end = async (): Promise<void> => {
      if (this.fronts.get(run) === front) this.fronts.delete(run);
      await front.end();
    };
    // Whoever kills the process behind a port means to stop the server.
    const front = new Front(async (ports) => {
      await Promise.all(this.serving(run.namespace, ports).map((each) => each.stop(STOP_GRACE_MS)));
      await end();
    });
    this.fronts.set(run, front);
    run.releases.push(end);
    return front;
  }

  private serving(origin: Namespace, ports: readonly number[]): Run[] {
    return this.runsIn(origin).filter((run) => describe(run).ports.some((port) => ports.includes(port)));
  }
}
