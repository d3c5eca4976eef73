// Which of the user's processes came from which contained command. A Mac has no namespace to keep them apart, so each
// command leaves a record, and its processes are known by their group, their parents and a variable.
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Owned } from "../../analysis/own-targets.js";
import { resolveExisting } from "../../analysis/site.js";
import type { Site } from "../../model/site.js";
import { namesIn, replaceFile, textAt } from "../../platform/files.js";
import { signalProcess } from "../child.js";
import type { ContainedServer, Started } from "../started.js";
import { findListeners, type Listeners, listenersHeldBy, portsAmong } from "./listeners.js";
import { printedBy, type System } from "./system.js";

export const JOB_VARIABLE = "SALLYPORT_JOB";
const POLL_MS = 100;

export interface Job extends Started {
  /** The process that serves its proxy and sweeps after it. */
  readonly attendant: number;
  readonly proxyPort: number;
  /** The paths that it has leave to write. */
  readonly written: readonly string[];
  /** Its first process, which leads its group unless it runs on a terminal. */
  readonly leader?: number;
  /** The identities of the processes that it was last seen to have. */
  readonly known: readonly string[];
}

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  /** With its start time, which tells it from a later process of the same number. */
  readonly identity: string;
  /** Its arguments, then its variables. */
  readonly text: string;
}

export interface LiveJob {
  readonly job: Job;
  readonly members: readonly Process[];
}

const ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\w+ +\w+ +\d+ [\d:]+ \d+) +(.*)$/gm;

/** The user's own living processes. Empty where `ps` fails. */
export async function listProcesses({ ps }: System): Promise<Process[]> {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  return [...(await printedBy(ps, ["-xwwE", ...columns])).matchAll(ROW)].map(([, pid, parent, group, at, text]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    identity: `${pid} ${at}`,
    text: text ?? "",
  }));
}

const isAttended = ({ attendant, id }: Job, all: readonly Process[]): boolean =>
  all.some(({ pid, text }) => pid === attendant && text.includes(id));

/** A group's number is given out again once it is empty, so it counts only while the attendant is there to see that. */
export function membersOf(job: Job, all: readonly Process[]): Process[] {
  const leader = isAttended(job, all) ? job.leader : undefined;
  const members = new Set(
    all.filter(
      ({ pid, group, identity, text }) =>
        pid === leader ||
        group === leader ||
        job.known.includes(identity) ||
        text.includes(` ${JOB_VARIABLE}=${job.id}`),
    ),
  );
  for (const { pid } of members) for (const child of all) if (child.parent === pid) members.add(child);
  return [...members];
}

const jobsIn = (stateDir: string): string => `${stateDir}/sandbox/jobs`;
export const recordOf = (stateDir: string, id: string): string => `${jobsIn(stateDir)}/${id}.json`;
const approvalsOf = (stateDir: string, id: string): string => `${jobsIn(stateDir)}/${id}.approved`;

export function record(stateDir: string, job: Job): void {
  mkdirSync(jobsIn(stateDir), { recursive: true, mode: 0o700 });
  replaceFile(recordOf(stateDir, job.id), JSON.stringify(job));
}

export function forget(stateDir: string, id: string): void {
  for (const path of [recordOf(stateDir, id), approvalsOf(stateDir, id)]) rmSync(path, { force: true });
}

export const recordedJobs = (stateDir: string): Job[] =>
  namesIn(jobsIn(stateDir))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => JSON.parse(textAt(`${jobsIn(stateDir)}/${name}`) ?? "[]"));

/** Tells each of two commands that are alive together what the other may write, so that neither sweeps it away. */
export function introduce(stateDir: string, one: Job, other: Job): void {
  const tell = ({ id }: Job, { written }: Job): void => {
    if (written.length > 0) appendFileSync(approvalsOf(stateDir, id), `${written.join("\0")}\0`);
  };
  tell(one, other);
  tell(other, one);
}

export const approvedBeside = (stateDir: string, id: string): string[] =>
  textAt(approvalsOf(stateDir, id))?.split("\0") ?? [];

/** Those of `jobs` that have a process. The record of one that has none, and whose attendant was killed, is removed. */
export async function alive(stateDir: string, jobs: readonly Job[], system: System): Promise<LiveJob[]> {
  const all = jobs.length > 0 ? await listProcesses(system) : [];
  return jobs.flatMap((job) => {
    const members = membersOf(job, all);
    if (members.length === 0 && all.length > 0 && !isAttended(job, all)) forget(stateDir, job.id);
    return members.length > 0 ? { job, members } : [];
  });
}

export const jobsOf = (stateDir: string, repository: string): Job[] =>
  recordedJobs(stateDir).filter((job) => job.repository === repository);

export const pidsOf = (jobs: readonly LiveJob[]): number[] =>
  jobs.flatMap(({ members }) => members.map(({ pid }) => pid));

/** What is listening, parted into what these jobs hold and the rest. Undefined where `netstat` cannot tell. */
export async function partListeners(
  jobs: Promise<readonly LiveJob[]>,
  system: System,
  knownPort?: number,
): Promise<{ own: Listeners; others: Listeners } | undefined> {
  const [all, held] = await Promise.all([
    findListeners(system, knownPort),
    jobs.then((found) => listenersHeldBy(pidsOf(found), system)),
  ]);
  if (!all) return undefined;
  // One port can have several listeners, and is the agent's only where all of them are.
  const ports = portsAmong(all.addresses.filter((address) => !held.addresses.includes(address)));
  const sockets = all.sockets.filter((path) => !held.sockets.includes(path)).map(resolveExisting);
  return {
    others: { ports, sockets },
    own: {
      ports: portsAmong(held.addresses).filter((port) => !ports.includes(port)),
      sockets: held.sockets.map(resolveExisting).filter((path) => !sockets.includes(path)),
    },
  };
}

async function describe(live: LiveJob, system: System): Promise<ContainedServer> {
  const { id, entry, command, cwd, repository, startedAt } = live.job;
  const pids = pidsOf([live]);
  const { addresses, sockets } = await listenersHeldBy(pids, system);
  const ports = portsAmong(addresses.filter((address) => address.startsWith("tcp")));
  return { id, entry, command, cwd, repository, startedAt, ports, sockets, pids };
}

export async function listJobs(stateDir: string, system: System): Promise<ContainedServer[]> {
  return Promise.all((await alive(stateDir, recordedJobs(stateDir), system)).map((live) => describe(live, system)));
}

/** Ends all its processes: by SIGTERM, and after `graceMs` by SIGKILL. */
export async function stopJob(
  stateDir: string,
  id: string,
  graceMs: number,
  system: System,
): Promise<ContainedServer[]> {
  const find = (jobs: readonly Job[]): Promise<LiveJob[]> => alive(stateDir, jobs, system);
  let found = await find(recordedJobs(stateDir).filter((job) => job.id === id));
  const servers = await Promise.all(found.map((live) => describe(live, system)));
  for (const pid of pidsOf(found)) signalProcess(pid, "SIGTERM");
  for (const deadline = Date.now() + graceMs; found.length > 0; ) {
    await sleep(POLL_MS);
    found = await find(found.map(({ job, members }) => ({ ...job, known: members.map(({ identity }) => identity) })));
    if (Date.now() > deadline) for (const pid of pidsOf(found)) signalProcess(pid, "SIGKILL");
  }
  return servers;
}

export async function ownedByJobs({ stateDir, repository }: Site, system: System): Promise<Owned> {
  const listeners = await partListeners(alive(stateDir, jobsOf(stateDir, repository), system), system);
  return {
    // A listing on its own runs outside, where it shows the agent's processes among the user's.
    hasProcesses: false,
    ports: listeners?.own.ports ?? [],
    sockets: listeners?.own.sockets ?? [],
    isHeldByUser: (port) => listeners?.others.ports.includes(port) === true,
    hasLayerOver: () => false,
  };
}
