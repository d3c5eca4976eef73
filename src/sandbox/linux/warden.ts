import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../model/errors.js";
import type { Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import { signalProcess } from "../child.js";
import { nameFor, textAt } from "../files.js";
import { type Grounds, groundsOf } from "../grounds.js";
import { Surveyor, surveyKey } from "../layout/survey.js";
import { failureNote } from "../note.js";
import type { Order } from "../order.js";
import { randomName } from "../tickets.js";
import { Holds } from "./holds.js";
import { Namespace } from "./namespace.js";
import { Ports } from "./ports.js";
import type { Channel, Reply, Request } from "./protocol.js";
import { buildSandbox, type Release, type Sandbox } from "./sandbox.js";
import { refusalCountOf } from "./socket-tables.js";
import { tidy } from "./tidy.js";

export const IDLE_MS = 15_000;
const TICK_MS = 25;
/** How long a sandbox may take to empty after its script, before what is left counts as a background job. */
const EMPTYING_MS = 150;
const MAX_SURVEYORS = 4;
const MAX_REFUSALS = 16;

interface Run {
  readonly order: Order;
  readonly grounds: Grounds;
  readonly namespace: Namespace | undefined;
  readonly releases: Release[];
  /** What other commands had leave to write while this one lived. */
  readonly approved: Set<string>;
  pid?: number;
}

/** A process's state and start time, which together with its number tell it from any later one. */
function identityOf(pid: number): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "latin1")
      .replace(/^.*\) /s, "")
      .split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

const writtenBy = ({ grounds }: Run): string[] =>
  grounds.profile.granted.filter(({ kind }) => kind === "write").map(({ path }) => path);

const lateNotesFile = ({ site }: Order): string => `${site.stateDir}/sandbox/notes-${nameFor(site.repository)}`;

/** What was undone after an earlier command had returned. */
function takeLateNotes(order: Order): string[] {
  const text = textAt(lateNotesFile(order));
  if (text !== undefined) rmSync(lateNotesFile(order), { force: true });
  return (
    text
      ?.split("\n")
      .filter(Boolean)
      .map((note) => `after an earlier command: ${note}`) ?? []
  );
}

/** Sets up the sandboxes of one repository, and sees each to its end, even where the process that asked has died. */
export class Warden {
  private readonly runs = new Set<Run>();
  private readonly namespaces = new Map<string, { namespace: Namespace; usedAtMs: number }>();
  private readonly surveyors = new Map<string, Surveyor>();
  private readonly holds = new Holds();
  private readonly ports = new Ports();
  private isClosing = false;
  private isWatching = false;

  constructor(private readonly directory: string) {}

  /** Follows one command from its request to the end of its last process. */
  async serve(channel: Channel<Request, Reply>): Promise<void> {
    let run: Run | undefined;
    try {
      const request = await channel.receive();
      if (request?.kind !== "prepare" || this.isClosing) return;
      run = this.register(request.order);
      await this.attend(run, request.env, channel);
    } catch (error) {
      channel.send({ kind: "failed", message: messageOf(error) });
    } finally {
      if (run) await this.release(run);
      channel.close();
    }
  }

  /** Kills every sandbox. Each `serve` then tidies up and returns. */
  close(): void {
    this.isClosing = true;
    for (const { pid } of this.runs) if (pid !== undefined) signalProcess(pid, "SIGKILL");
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
    return [...new Set([...this.runs].flatMap(({ namespace }) => namespace ?? []))];
  }

  private register(order: Order): Run {
    const grounds = groundsOf(order);
    const run: Run = {
      order,
      grounds,
      namespace: this.namespaceFor(order, grounds),
      releases: [],
      approved: new Set(),
    };
    for (const other of this.runs) {
      for (const path of writtenBy(other)) run.approved.add(path);
      for (const path of writtenBy(run)) other.approved.add(path);
    }
    this.runs.add(run);
    void this.watchPorts();
    return run;
  }

  private namespaceFor({ env }: Order, { network }: Grounds): Namespace | undefined {
    if (network.isClosed) return undefined;
    const key = JSON.stringify([
      network.key,
      Object.entries(env).filter(([name]) => /^(?:https?|no)_proxy$/i.test(name)),
    ]);
    const known = this.namespaces.get(key)?.namespace;
    const namespace = known?.isAlive ? known : new Namespace(network, env);
    namespace.ready.catch(() => namespace.close());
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

  private async watchPorts(): Promise<void> {
    if (this.isWatching) return;
    this.isWatching = true;
    while (this.runs.size > 0) {
      await sleep(TICK_MS);
      await this.ports.update(this.activeNamespaces());
    }
    this.isWatching = false;
  }

  private async attend(run: Run, env: Environment, channel: Channel<Request, Reply>): Promise<void> {
    const { order, grounds, namespace } = run;
    const scratch = `${this.directory}/${randomName()}`;
    const surveyor = this.surveyorFor(order);
    const sandbox = await buildSandbox(
      { order, env, grounds, namespace, neighbours: this.activeNamespaces(), surveyor, holds: this.holds, scratch },
      run.releases,
    );
    await this.ports.update(this.activeNamespaces(), true);
    const explain = this.watchNetwork(run, sandbox);
    channel.send({ kind: "prepared", argumentsFile: sandbox.argumentsFile, holder: namespace?.pid });

    const started = await channel.receive();
    if (started?.kind !== "started") return;
    // The options may hold variables that were approved for this run alone.
    rmSync(sandbox.argumentsFile);
    const identity = identityOf(started.pid);
    const isAlive = (): boolean => identity !== undefined && identityOf(started.pid) === identity;
    this.setPid(run, started.pid);
    const ended = await channel.receive();
    if (ended?.kind !== "ended" && isAlive()) signalProcess(started.pid, "SIGKILL");
    for (const deadline = Date.now() + EMPTYING_MS; isAlive() && Date.now() < deadline; ) await sleep(1);

    if (ended?.kind === "ended") {
      const isLingering = isAlive();
      const notes = [...takeLateNotes(order), ...(await tidy(order, grounds.profile, sandbox, run.approved))];
      const failure = ended.exitCode === 0 ? undefined : explain(ended.output);
      await (isLingering ? this.ports.update(this.activeNamespaces()) : this.release(run));
      channel.send({ kind: "finished", notes: failure === undefined ? notes : [...notes, failure] });
      if (!isLingering) return;
    }
    while (isAlive()) await sleep(TICK_MS);
    this.setPid(run, undefined);
    const late = await tidy(order, grounds.profile, sandbox, run.approved);
    if (late.length > 0) appendFileSync(lateNotesFile(order), `${late.join("\n")}\n`);
  }

  /** Starts collecting what the network refuses. The returned function explains a failure. */
  private watchNetwork(
    { order, grounds, namespace, releases }: Run,
    sandbox: Sandbox,
  ): (output: string) => string | undefined {
    const refused: Scope[] = [];
    const witness = (needed: Scope): void => {
      if (refused.length < MAX_REFUSALS) refused.push(needed);
    };
    namespace?.witnesses.add(witness);
    releases.push(() => void namespace?.witnesses.delete(witness));
    const before = namespace && refusalCountOf(namespace.pid);
    return (output) => {
      const wasRefused = namespace ? refusalCountOf(namespace.pid) !== before : /refused/i.test(output);
      const closedPorts = wasRefused ? this.ports.closedTo(namespace) : [];
      return failureNote(order, grounds.profile, {
        output,
        refused,
        closedPorts,
        hidden: sandbox.hidden,
        variables: sandbox.withheldVariables,
      });
    };
  }

  private setPid(run: Run, pid: number | undefined): void {
    run.pid = pid;
    run.namespace?.guard(this.runsIn(run.namespace).flatMap((each) => each.pid ?? []));
  }

  private async release(run: Run): Promise<void> {
    if (!this.runs.delete(run)) return;
    this.setPid(run, undefined);
    // One thing that cannot be undone is no reason to leave the rest.
    await Promise.allSettled(run.releases.map(async (release) => release()));
    await this.ports.update(this.activeNamespaces());
  }
}
