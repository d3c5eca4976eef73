// One contained command on a Mac, as its attendant sees it: from its request to the end of its last process.
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../model/errors.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt, nameFor } from "../../platform/files.js";
import { isRunning } from "../../platform/liveness.js";
import { leaveOutcome } from "../../platform/spool.js";
import { signalProcess } from "../child.js";
import { homeOf, trimHomes } from "../home-store.js";
import { limitsOf } from "../limits.js";
import type { Order } from "../order.js";
import { runsCode } from "../private-home.js";
import { startedFor } from "../started.js";
import type { Release } from "../tidy/holds.js";
import { Tidier } from "../tidy/tidy.js";
import {
  approvedBeside,
  forget,
  introduce,
  type Job,
  jobsOf,
  listProcesses,
  membersOf,
  record,
  recordOf,
} from "./jobs.js";
import { portsRefused } from "./network.js";
import { buildSandbox, type Sandbox, type SandboxRequest } from "./sandbox.js";

export type Request =
  | ({ readonly kind: "prepare" } & SandboxRequest)
  | { readonly kind: "started"; readonly pid: number }
  | { readonly kind: "ended"; readonly exitCode: number; readonly output: string };

export type Reply =
  | { readonly kind: "prepared"; readonly script: string }
  | { readonly kind: "finished"; readonly notes: readonly string[]; readonly withheld: readonly Withheld[] }
  | { readonly kind: "failed"; readonly message: string };

/** The process that runs the command. */
export interface Client {
  send(reply: Reply): Promise<void>;
  /** Undefined once it has gone. */
  receive(): Promise<Request | undefined>;
}

const EMPTYING_TRIES = 4;
const POLL_MS = 30;
const SWEEP_EVERY_MS = 2000;
const HOUR_MS = 60 * 60_000;

const NO_LOOPBACK: Withheld = {
  what: "local ports and Unix sockets",
  rules: [],
  advice: "netstat did not tell which are the user's, so all are closed. Tell the user, who can report that.",
};

/** True once an hour for each subject. No process lasts from one command to the next, so a file remembers it. */
function isDue({ site }: Order, subject: string): boolean {
  const mark = `${homeOf(site)}/marks/${nameFor(subject)}`;
  if (Date.now() - (entryAt(mark)?.mtimeMs ?? 0) < HOUR_MS) return false;
  mkdirSync(`${homeOf(site)}/marks`, { recursive: true, mode: 0o700 });
  writeFileSync(mark, subject);
  return true;
}

class Attendant {
  private readonly order: Order;
  private readonly tidier: Tidier;
  private readonly approved = new Set<string>();
  private job: Job;

  constructor(
    id: string,
    private readonly request: SandboxRequest,
    private readonly sandbox: Sandbox,
  ) {
    const { profile } = sandbox.grounds;
    const { proxyPort } = sandbox;
    this.order = request.order;
    this.tidier = new Tidier(this.order, profile, sandbox, this.approved);
    this.job = {
      ...startedFor(id, this.order, new Date()),
      attendant: process.pid,
      proxyPort,
      written: profile.approved,
      known: [],
    };
  }

  /** Returns once nothing in the sandbox is alive. Where the command's own process is still waiting, with its reply. */
  async attend(client: Client, releases: Release[]): Promise<Reply | undefined> {
    const { stateDir, repository } = this.order.site;
    const { tidier, sandbox } = this;
    this.remember({});
    releases.push(() => forget(stateDir, this.job.id));
    for (const other of jobsOf(stateDir, repository))
      if (other.id !== this.job.id) introduce(stateDir, this.job, other);
    const finish = tidier.begin();
    await client.send({ kind: "prepared", script: sandbox.script });
    const started = await client.receive();
    if (started?.kind === "started") this.remember({ leader: started.pid });

    const ended = await client.receive();
    if (ended?.kind === "ended") {
      const isEmpty = await this.empties();
      const notes = [...tidier.takeLateNotes(), ...(await this.tidy())];
      const reply = { kind: "finished", notes, withheld: this.report(ended) } as const;
      if (isEmpty) {
        finish();
        return reply;
      }
      await client.send(reply);
    } else await this.look("SIGKILL");
    // A job does not outlive the state directory.
    while (await this.look(entryAt(recordOf(stateDir, this.job.id)) ? undefined : "SIGKILL")) {
      await sleep(SWEEP_EVERY_MS);
      if (entryAt(stateDir)) await this.tidyLate("patiently");
    }
    if (entryAt(stateDir)) await this.tidyLate();
    finish();
    return undefined;
  }

  private remember(change: Partial<Job>): void {
    this.job = { ...this.job, ...change };
    record(this.order.site.stateDir, this.job);
  }

  /** Whether it has a process left. Each is sent `signal`. */
  private async look(signal?: NodeJS.Signals): Promise<boolean> {
    const all = await listProcesses(this.request.system);
    const { leader } = this.job;
    if (all.length === 0) return !signal && leader !== undefined && isRunning(-leader);
    const members = membersOf(this.job, all);
    const known = members.map(({ identity }) => identity);
    if (signal) for (const { pid } of members) signalProcess(pid, signal);
    else if (known.join() !== this.job.known.join()) this.remember({ known });
    return members.length > 0;
  }

  private async empties(): Promise<boolean> {
    for (let tries = 0; tries < EMPTYING_TRIES; tries++) {
      if (!(await this.look())) return true;
      await sleep(POLL_MS);
    }
    return false;
  }

  private async tidy(manner?: "patiently"): Promise<string[]> {
    await this.sandbox.baseline.search.catchUp();
    for (const path of approvedBeside(this.order.site.stateDir, this.job.id)) this.approved.add(path);
    return this.tidier.tidy(manner);
  }

  private report({ exitCode, output }: Request & { kind: "ended" }): Withheld[] {
    const { order } = this;
    const { witness, keptBack, envFiles, home, network, grounds } = this.sandbox;
    for (const needed of portsRefused(output, network)) witness.refused(needed);
    // A program that passes over an env file which it cannot read leaves no trace, so the agent is told now and then.
    const unread = runsCode(order) ? envFiles.unread([order.cwd, order.site.root]) : [];
    const isNews = ({ what }: Withheld): boolean => isDue(order, what);
    const kept = keptBack
      .report("at the end")
      .filter((each) => !each.what.includes("of the variables") || isNews(each));
    for (const each of [...kept, ...unread.filter(isNews), ...home.strays()]) witness.add(each);
    if (!network.hasLoopback && grounds.network.sharesServers) witness.add(NO_LOOPBACK);
    return witness.report({ exitCode, output, variables: keptBack.unsentVariables });
  }

  /** The command has returned, so the agent hears of this after a later call. */
  private async tidyLate(manner?: "patiently"): Promise<void> {
    const { witness, keptBack } = this.sandbox;
    this.tidier.keepForLater(await this.tidy(manner));
    for (const each of keptBack.report()) witness.add(each);
    const withheld = witness.report({ exitCode: 0, output: "", variables: [] });
    if (withheld.length > 0) leaveOutcome(this.order.site.stateDir, { entry: this.order.entry, withheld });
  }
}

export async function attend(id: string, client: Client): Promise<void> {
  const request = await client.receive();
  if (request?.kind !== "prepare") return;
  const { order } = request;
  const { site, env } = order;
  const releases: Release[] = [];
  const reply = await Promise.resolve()
    .then(() => limitsOf(env) && buildSandbox(id, request, releases))
    .then((sandbox) => new Attendant(id, request, sandbox).attend(client, releases))
    .catch((error): Reply => ({ kind: "failed", message: messageOf(error) }));
  for (const release of releases.reverse()) await release();
  if (reply) await client.send(reply);
  const isIdle = (): boolean => jobsOf(site.stateDir, site.repository).length === 0;
  if (entryAt(homeOf(site)) && isDue(order, "trim")) await trimHomes(site, env, limitsOf(env).homeBytes, isIdle);
}
