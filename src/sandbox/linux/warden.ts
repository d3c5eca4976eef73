import { messageOf } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { WarmPoints } from "../../undo/warm.js";
import type { Channel } from "../channel.js";
import { groundsOf } from "../grounds.js";
import { Layout } from "../layout/layout.js";
import { Surveyor, surveyKey } from "../layout/survey.js";
import { settleRefusal } from "../network/refusals.js";
import { trustDirectory } from "../network/trust.js";
import type { Order } from "../order.js";
import { sandboxSupport } from "../support.js";
import { Housekeeper } from "./housekeeper.js";
import type { Namespace } from "./namespace.js";
import { Namespaces } from "./namespaces.js";
import { servePoint } from "./point-service.js";
import { Fronts } from "./ports/fronts.js";
import { Ports } from "./ports/ports.js";
import { environmentFor, outsidersOf, serverMeantBy } from "./process-commands.js";
import type { Reply, Request } from "./protocol.js";
import { answer } from "./queries.js";
import { Run } from "./run.js";
import { buildSandbox, type Sandbox } from "./sandbox.js";

const MAX_SURVEYORS = 4;

/** Sets up the sandboxes of one repository, and keeps what they share: namespaces and surveys. */
export class Warden {
  private readonly runs = new Set<Run>();
  private readonly namespaces: Namespaces = new Namespaces({
    keptBackIn: (namespace) => this.runsIn(namespace).flatMap(({ keptBack }) => keptBack ?? []),
    onRefusal: (namespace, needed) => settleRefusal(this.runsIn(namespace), needed),
    isOwnServer: (port): boolean => this.ports.isContained(port),
  });
  private readonly surveyors = new Map<string, Surveyor>();
  private readonly ports = new Ports(
    () => this.namespaces.ready,
    () => this.runs.size > 0,
    new Fronts((namespace) => this.runsIn(namespace)),
  );
  private readonly housekeeper = new Housekeeper(this.runs);
  private readonly points = new WarmPoints();
  private isClosing = false;

  constructor(private readonly directory: string) {}

  /** Sees one command to its end, even where the process that asked for it has died. */
  async serve(channel: Channel<Request, Reply>): Promise<void> {
    try {
      const request = await channel.receive();
      if (request?.kind === "list" || request?.kind === "stop")
        channel.send({ kind: "servers", servers: await answer(request, [...this.runs]) });
      if (request?.kind === "point" && !this.isClosing)
        await servePoint(this.points, request, channel, (id) => [...this.runs].some(({ order }) => order.entry === id));
      if (request?.kind === "get-ready" && !this.isClosing) await this.getReady(request, channel);
      if (request?.kind !== "prepare" || this.isClosing) return;
      const run = this.register(this.ports.withoutIdlePorts(request.order), request.env);
      const last = await this.prepare(run, request.env)
        .then((sandbox) => run.attend(sandbox, channel))
        .finally(() => this.release(run));
      if (last) channel.send(last);
    } catch (error) {
      channel.send({ kind: "failed", message: messageOf(error) });
    } finally {
      channel.close();
    }
  }

  /** Kills every sandbox. Each `serve` then tidies up and returns. */
  close(): void {
    this.isClosing = true;
    this.namespaces.close();
  }

  /** What is done from time to time. Returns how long the helper may be idle before it leaves, if it may leave yet. */
  keepHouse(): number | undefined {
    this.housekeeper.check();
    this.namespaces.retire((namespace) => this.runsIn(namespace).length > 0);
    return this.housekeeper.idleMs;
  }

  private runsIn(namespace: Namespace): Run[] {
    return [...this.runs].filter((run) => run.namespace === namespace);
  }

  /** All of it is checked again for each command, so nothing depends on how long ago this was. */
  private async getReady(
    { order, needsPoints }: Request & { kind: "get-ready" },
    channel: Channel<Request, Reply>,
  ): Promise<void> {
    this.housekeeper.admit(order);
    const grounds = groundsOf(order);
    const namespace = this.namespaces.for(order, grounds);
    channel.send({ kind: "getting-ready" });
    const { site, env } = order;
    await Promise.all([
      namespace.ready,
      sandboxSupport(site.stateDir, env),
      needsPoints && this.points.getReady(site, env),
    ]);
    new Layout(order, grounds.profile, this.surveyorFor(order));
    if (!grounds.network.isClosed) await trustDirectory(site.stateDir, grounds.authorityFiles);
  }

  private register(order: Order, env: Environment): Run {
    this.housekeeper.admit(order);
    const grounds = groundsOf(order, env);
    const namespace = serverMeantBy(order, [...this.runs])?.namespace ?? this.namespaces.for(order, grounds);
    const run = new Run(order, grounds, namespace, this.ports);
    for (const other of this.runs) {
      run.meet(other);
      other.meet(run);
    }
    this.runs.add(run);
    return run;
  }

  private async prepare({ id, order, grounds, namespace, witness, releases }: Run, env: Environment): Promise<Sandbox> {
    for (const each of await outsidersOf(order, [...this.runs], (port) => this.ports.isHeldByUser(port)))
      witness.add(each);
    const shared = { neighbours: this.namespaces.ready, surveyor: this.surveyorFor(order) };
    return buildSandbox(
      {
        order,
        env: environmentFor(order, env),
        grounds,
        namespace,
        witness,
        scratch: `${this.directory}/${id}`,
        ...shared,
      },
      releases,
    );
  }

  private surveyorFor({ policy, site }: Order): Surveyor {
    const key = surveyKey(policy, site);
    if (!this.surveyors.has(key) && this.surveyors.size >= MAX_SURVEYORS) {
      for (const surveyor of this.surveyors.values()) surveyor.close();
      this.surveyors.clear();
    }
    const surveyor = this.surveyors.get(key) ?? new Surveyor(policy, site);
    this.surveyors.set(key, surveyor);
    return surveyor;
  }

  private async release(run: Run): Promise<void> {
    // After a fault, nothing may outlive the placeholders that hold it back.
    await run.stop(0);
    this.runs.delete(run);
    // One thing that cannot be undone is no reason to leave the rest.
    await Promise.allSettled(run.releases.map(async (release) => release()));
    await this.ports.update();
  }
}
