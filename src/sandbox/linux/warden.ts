import { messageOf } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { randomId } from "../../platform/hash.js";
import { type Grounds, groundsOf } from "../grounds.js";
import { Surveyor, surveyKey } from "../layout/survey.js";
import type { Order } from "../order.js";
import { Holds } from "./holds.js";
import { userKindFor } from "./isolation.js";
import { Namespace } from "./namespace.js";
import { Ports } from "./ports.js";
import type { Channel, Reply, Request } from "./protocol.js";
import { Run } from "./run.js";
import { buildSandbox, type Sandbox } from "./sandbox.js";

export const IDLE_MS = 15_000;
const MAX_SURVEYORS = 4;

/** Sets up the sandboxes of one repository, and keeps what they share: networks, surveys and placeholders. */
export class Warden {
  private readonly runs = new Set<Run>();
  private readonly namespaces = new Map<string, { namespace: Namespace; usedAtMs: number }>();
  private readonly surveyors = new Map<string, Surveyor>();
  private readonly holds = new Holds();
  private readonly ports = new Ports(() => this.activeNamespaces());
  private isClosing = false;

  constructor(private readonly directory: string) {}

  /** Sees one command to its end, even where the process that asked for it has died. */
  async serve(channel: Channel<Request, Reply>): Promise<void> {
    try {
      const request = await channel.receive();
      if (request?.kind !== "prepare" || this.isClosing) return;
      const run = this.register(request.order);
      const notes = await this.prepare(run, request.env)
        .then((sandbox) => run.attend(sandbox, channel, () => this.guard(run.namespace)))
        .finally(() => this.release(run));
      if (notes) channel.send({ kind: "finished", notes });
    } catch (error) {
      channel.send({ kind: "failed", message: messageOf(error) });
    } finally {
      channel.close();
    }
  }

  /** Kills every sandbox. Each `serve` then tidies up and returns. */
  close(): void {
    this.isClosing = true;
    for (const run of this.runs) run.kill();
  }

  /** Closes the networks that nothing has used for a while. */
  retireIdle(): void {
    for (const [key, entry] of this.namespaces) {
      if (this.runsIn(entry.namespace).length > 0) entry.usedAtMs = Date.now();
      else if (Date.now() - entry.usedAtMs > IDLE_MS) entry.namespace.close();
      if (!entry.namespace.isAlive) this.namespaces.delete(key);
    }
  }

  private runsIn(namespace: Namespace | undefined): Run[] {
    return [...this.runs].filter((run) => run.namespace === namespace);
  }

  private activeNamespaces(): Namespace[] {
    return [...new Set([...this.runs].flatMap(({ namespace }) => (namespace?.isAlive ? namespace : [])))];
  }

  private register(order: Order): Run {
    const grounds = groundsOf(order);
    const run = new Run(order, grounds, this.namespaceFor(order, grounds), this.ports);
    for (const other of this.runs) {
      run.meet(other);
      other.meet(run);
    }
    this.runs.add(run);
    return run;
  }

  private async prepare({ order, grounds, namespace, releases }: Run, env: Environment): Promise<Sandbox> {
    const shared = { neighbours: this.activeNamespaces(), surveyor: this.surveyorFor(order), holds: this.holds };
    const scratch = `${this.directory}/${randomId()}`;
    const sandbox = await buildSandbox({ order, env, grounds, namespace, scratch, ...shared }, releases);
    await this.ports.update("thoroughly");
    return sandbox;
  }

  private namespaceFor({ env, site }: Order, { network }: Grounds): Namespace | undefined {
    if (network.isClosed) return undefined;
    const user = userKindFor(site);
    const upstream = Object.entries(env).filter(([name]) => /^(?:https?|no)_proxy$/i.test(name));
    const key = JSON.stringify([network.key, upstream, user]);
    const known = this.namespaces.get(key)?.namespace;
    const namespace: Namespace = known?.isAlive
      ? known
      : new Namespace(network, env, user, (needed) => {
          for (const run of this.runsIn(namespace)) run.witness(needed);
        });
    this.namespaces.set(key, { namespace, usedAtMs: Date.now() });
    return namespace;
  }

  private surveyorFor({ policy, site }: Order): Surveyor {
    const key = surveyKey(policy, site);
    if (!this.surveyors.has(key) && this.surveyors.size >= MAX_SURVEYORS) this.surveyors.clear();
    const surveyor = this.surveyors.get(key) ?? new Surveyor(policy, site);
    this.surveyors.set(key, surveyor);
    return surveyor;
  }

  private guard(namespace: Namespace | undefined): void {
    namespace?.guard(this.runsIn(namespace).flatMap(({ livePid }) => livePid ?? []));
  }

  private async release(run: Run): Promise<void> {
    // After a fault, nothing may outlive the placeholders that hold it back.
    run.kill();
    this.runs.delete(run);
    this.guard(run.namespace);
    // One thing that cannot be undone is no reason to leave the rest.
    await Promise.allSettled(run.releases.map(async (release) => release()));
    await this.ports.update();
  }
}
