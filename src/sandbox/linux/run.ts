import { readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SallyportError } from "../../model/errors.js";
import type { Scope } from "../../model/policy.js";
import { signalProcess } from "../child.js";
import type { Grounds } from "../grounds.js";
import { failureNote } from "../note.js";
import type { Order } from "../order.js";
import type { Release } from "./holds.js";
import { findMisplaced, mountTableOf } from "./mount-check.js";
import type { Namespace } from "./namespace.js";
import type { Ports } from "./ports.js";
import type { Channel, Reply, Request } from "./protocol.js";
import type { Sandbox } from "./sandbox.js";
import { refusalCountOf } from "./socket-tables.js";
import { Tidier } from "./tidy.js";

/** How long a sandbox may take to empty after its script, before what is left counts as a background job. */
const EMPTYING_MS = 150;
const POLL_MS = 25;
const SWEEP_EVERY_MS = 1000;
const MAX_REFUSALS = 16;

/** A live process's start time, which together with its number tells it from any later one. */
function startTimeOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

/** One contained command, as the helper sees it: from its request to the end of its last process. */
export class Run {
  /** What setting it up has changed. */
  readonly releases: Release[] = [];
  /** What other commands had leave to write while this one lived. */
  private readonly approved = new Set<string>();
  /** Other contained code was alive at some time during this run. */
  private hasCompany = false;
  private readonly refused: Scope[] = [];
  private first: { pid: number; startTime: string | undefined } | undefined;

  constructor(
    readonly order: Order,
    readonly grounds: Grounds,
    readonly namespace: Namespace | undefined,
    private readonly ports: Ports,
  ) {}

  /** The sandbox's first process, which lives as long as anything in it does. */
  get livePid(): number | undefined {
    const { pid, startTime } = this.first ?? {};
    return pid !== undefined && startTime !== undefined && startTimeOf(pid) === startTime ? pid : undefined;
  }

  /** Notes that the two are alive together. */
  meet(other: Run): void {
    this.hasCompany = true;
    for (const { kind, path } of other.grounds.profile.granted) if (kind === "write") this.approved.add(path);
  }

  kill(): void {
    const pid = this.livePid;
    if (pid !== undefined) signalProcess(pid, "SIGKILL");
  }

  witness(needed: Scope): void {
    if (this.refused.length < MAX_REFUSALS) this.refused.push(needed);
  }

  /** Returns once nothing in the sandbox is alive. Where the command's own process is still waiting, with its notes. */
  async attend(sandbox: Sandbox, channel: Channel<Request, Reply>, onStart: () => void): Promise<string[] | undefined> {
    const refusalsBefore = this.namespace && refusalCountOf(this.namespace.pid);
    channel.send({ kind: "prepared", argumentsFile: sandbox.argumentsFile, entrance: this.namespace?.entrance });
    const started = await channel.receive();
    if (started?.kind !== "started") return undefined;
    this.first = { pid: started.pid, startTime: startTimeOf(started.pid) };
    onStart();
    // The options may hold variables that were approved for this run alone.
    rmSync(sandbox.argumentsFile, { force: true });

    const misplaced = this.hasCompany
      ? findMisplaced(sandbox.mounts, mountTableOf("self"), mountTableOf(started.pid))
      : undefined;
    if (misplaced !== undefined)
      throw new SallyportError("sandbox-failed", `${misplaced} changed while it was being mounted.`);
    channel.send({ kind: "checked" });

    const tidier = new Tidier(this.order, this.grounds.profile, sandbox, this.approved);
    const ended = await channel.receive();
    if (ended?.kind === "ended") {
      const isEmpty = await this.empties(EMPTYING_MS, 1);
      const notes = [...tidier.takeLateNotes(), ...(await tidier.tidy())];
      if (ended.exitCode !== 0) notes.push(...this.explain(sandbox, ended.output, refusalsBefore));
      if (isEmpty) return notes;
      await this.ports.update("thoroughly");
      channel.send({ kind: "finished", notes });
    } else {
      this.kill();
    }
    while (!(await this.empties(SWEEP_EVERY_MS, POLL_MS))) tidier.keepForLater(await tidier.tidy("patiently"));
    tidier.keepForLater(await tidier.tidy());
    return undefined;
  }

  private async empties(withinMs: number, pollMs: number): Promise<boolean> {
    const deadline = Date.now() + withinMs;
    while (this.livePid !== undefined) {
      if (Date.now() > deadline) return false;
      await sleep(pollMs);
    }
    return true;
  }

  private explain(
    { hidden, withheldVariables }: Sandbox,
    output: string,
    refusalsBefore: number | undefined,
  ): string[] {
    const { namespace, refused } = this;
    const wasRefused = namespace ? refusalCountOf(namespace.pid) !== refusalsBefore : /refused/i.test(output);
    const closedPorts = wasRefused ? this.ports.closedTo(namespace) : [];
    return failureNote(this.order, this.grounds.profile, {
      output,
      refused,
      closedPorts,
      hidden,
      variables: withheldVariables,
    });
  }
}
