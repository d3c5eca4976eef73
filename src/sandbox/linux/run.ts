import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SallyportError } from "../../model/errors.js";
import type { Withheld } from "../../model/withheld.js";
import { randomId } from "../../platform/hash.js";
import { leaveOutcome } from "../../platform/spool.js";
import type { Channel } from "../channel.js";
import type { Grounds } from "../grounds.js";
import { limitsOf } from "../limits.js";
import { Questions } from "../network/waiting.js";
import type { Order } from "../order.js";
import type { KeptBack } from "../secrets/kept-back.js";
import type { Release } from "../tidy/holds.js";
import { Tidier } from "../tidy/tidy.js";
import { Witness } from "../witness/witness.js";
import { watchDisks } from "./disk-watch.js";
import { Family } from "./family.js";
import { LateCovers } from "./late/late-covers.js";
import { offerToKernel } from "./limits.js";
import { findMisplaced, mountTableOf } from "./mounts/mount-check.js";
import type { Namespace } from "./namespace.js";
import type { Ports } from "./ports/ports.js";
import type { Reply, Request } from "./protocol.js";
import type { Sandbox } from "./sandbox.js";

/** How long a sandbox may take to empty after its script, before what is left counts as a background job. */
const EMPTYING_MS = 150;
const POLL_MS = 25;
const SWEEP_EVERY_MS = 1000;

/** One contained command, as the helper sees it: from its request to the end of its last process. */
export class Run {
  /** What setting it up has changed. */
  readonly releases: Release[] = [];
  /** What other commands had leave to write while this one lived. */
  private readonly approved = new Set<string>();
  /** Other contained code was alive at some time during this run. */
  private hasCompany = false;
  readonly witness: Witness;
  readonly questions: Questions;
  /** Its processes, once it has started. */
  family: Family | undefined;
  keptBack: KeptBack | undefined;
  readonly id = randomId(4);
  readonly startedAt = new Date();

  constructor(
    readonly order: Order,
    readonly grounds: Grounds,
    readonly namespace: Namespace,
    private readonly ports: Ports,
  ) {
    this.questions = new Questions(order.asker);
    this.witness = new Witness(order, grounds.profile);
  }

  /** Notes that the two are alive together. */
  meet(other: Run): void {
    this.hasCompany = true;
    for (const path of other.grounds.profile.approved) this.approved.add(path);
  }

  /** Ends all its processes: by SIGTERM, and after `graceMs` by SIGKILL. */
  async stop(graceMs: number): Promise<void> {
    if (graceMs > 0) this.family?.signal("SIGTERM");
    if (await this.empties(graceMs, POLL_MS)) return;
    do this.family?.signal("SIGKILL");
    while (!(await this.empties(POLL_MS, 1)));
  }

  endOverLimit(withheld: Withheld): void {
    this.witness.add(withheld);
    void this.stop(0);
  }

  /** Returns once nothing in the sandbox is alive. Where the command's own process is still waiting, with its reply. */
  async attend(sandbox: Sandbox, channel: Channel<Request, Reply>): Promise<Reply | undefined> {
    this.keptBack = sandbox.keptBack;
    channel.send({ kind: "prepared", id: this.id, entrance: sandbox.entrance });
    // The ports are put in order while bubblewrap works. It may be this process that has to start it first.
    const ordering = sleep(1).then(() => this.ports.update("thoroughly"));
    const [started] = await Promise.all([channel.receive(), ordering]);
    if (started?.kind !== "started") return undefined;
    const family = new Family(started.pid, this.namespace.space.pid);
    this.family = family;
    this.releases.push(() => family.close());
    offerToKernel(started.pid);
    await sandbox.masks.complete(this.namespace.space, started.pid);
    // The options may hold variables that were approved for this run alone.
    rmSync(sandbox.argumentsFile, { force: true });

    const misplaced = this.hasCompany
      ? findMisplaced(sandbox.mounts, mountTableOf("self"), mountTableOf(started.pid))
      : undefined;
    if (misplaced !== undefined)
      throw new SallyportError("sandbox-failed", `${misplaced} changed while it was being mounted.`);
    const tidier = new Tidier(this.order, this.grounds.profile, sandbox, this.approved);
    this.releases.push(tidier.begin());
    const late = new LateCovers({
      order: this.order,
      profile: this.grounds.profile,
      sandbox,
      family,
      onFailure: (path) => this.endUncovered(path),
    });
    this.releases.push(() => late.close());
    this.releases.push(
      watchDisks({
        site: this.order.site,
        mounts: sandbox.mounts,
        family,
        minFreeBytes: limitsOf(this.order.env).minFreeBytes,
        onFilling: (withheld) => this.endOverLimit(withheld),
      }),
    );
    channel.send({ kind: "checked" });

    const ended = await channel.receive();
    if (ended?.kind === "ended") {
      const isEmpty = await this.empties(EMPTYING_MS, 1);
      await sandbox.baseline.search.catchUp();
      const notes = [...tidier.takeLateNotes(), ...(await tidier.tidy())];
      for (const each of [...sandbox.keptBack.report("at the end"), ...sandbox.home.strays()]) this.witness.add(each);
      const withheld = this.witness.report({ ...ended, variables: sandbox.keptBack.unsentVariables });
      if (isEmpty) return { kind: "finished", notes, withheld };
      late.authorship.noteLeftRunning();
      await this.ports.update("thoroughly");
      channel.send({ kind: "finished", notes, withheld });
    } else {
      await this.stop(0);
    }
    while (!(await this.empties(SWEEP_EVERY_MS, POLL_MS))) {
      await sandbox.baseline.search.catchUp();
      tidier.keepForLater(await tidier.tidy("patiently"));
      this.reportLate();
    }
    this.reportLate();
    tidier.keepForLater(await tidier.tidy());
    return undefined;
  }

  private endUncovered(path: string): void {
    const advice = "It changed while the command ran and could not be covered, so the command was ended. Run it again.";
    this.witness.add({ what: path, rules: [], advice });
    this.family?.signal("SIGKILL");
  }

  private async empties(withinMs: number, pollMs: number): Promise<boolean> {
    const deadline = Date.now() + withinMs;
    while (this.family?.isAlive) {
      if (Date.now() >= deadline) return false;
      await sleep(pollMs);
    }
    return true;
  }

  /** The command has returned, so the agent hears of this after a later call. */
  private reportLate(): void {
    for (const each of this.keptBack?.report() ?? []) this.witness.add(each);
    const withheld = this.witness.report({ exitCode: 0, output: "", variables: [] });
    if (withheld.length > 0) leaveOutcome(this.order.site.stateDir, { entry: this.order.entry, withheld });
  }
}
