// The macOS back end. It has no helper: the process that runs a command also serves its proxy, and sweeps after it.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { fstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveExisting } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt, namesIn } from "../../platform/files.js";
import { isRunning } from "../../platform/liveness.js";
import { systemProgram } from "../../platform/programs.js";
import { judge } from "../../policy/judge.js";
import { isSecret } from "../../policy/secrets.js";
import type { Backend, Ending, Launch, Running } from "../backend.js";
import { isTerminal, runScriptFrom, withDirectoryReport, zshFor } from "../child.js";
import { containedEnvironment } from "../environment.js";
import { type Grounds, groundsOf } from "../grounds.js";
import { homeOf } from "../home-store.js";
import type { Mounts } from "../layout/mounts.js";
import { addOpenings } from "../layout/openings.js";
import { Surveyor } from "../layout/survey.js";
import { FilteringProxy } from "../network/proxy.js";
import { trustDirectory } from "../network/trust.js";
import type { Order } from "../order.js";
import { makePrivateDirectory } from "../private-directory.js";
import { KeptBack } from "../secrets/kept-back.js";
import { Tidier, tidyAfterKilled } from "../tidy/tidy.js";
import { startUnconfined } from "../unconfined.js";
import { Witness } from "../witness/witness.js";
import { cacheVariables, copiesOfEnvFiles, nodeVariables, settingVariables, unreadEnvFiles } from "./environment.js";
import { layOut, withReadOnlyCaches } from "./layout.js";
import { findListeners, type Listeners, networkFor, portsRefused, readsClosedPort } from "./network.js";
import { seatbeltProfile } from "./profile.js";
import { MACOS, type System } from "./system.js";

const START_FD = 4;
const EMPTYING_TRIES = 5;
const POLL_MS = 20;

const NO_LOOPBACK: Withheld = {
  what: "local ports and Unix sockets",
  rules: [],
  advice: "netstat did not tell which are the user's, so all are closed. Tell the user, who can report that.",
};
const NO_NETWORK_LATER: Withheld = {
  what: "the network from a job that is still running",
  rules: [],
  advice:
    "On macOS a job reaches other hosts only while its command runs. If it needs them, keep it in the foreground.",
};

type Releases = (() => void)[];

async function serveProxy(order: Order, grounds: Grounds, keptBack: KeptBack, witness: Witness, releases: Releases) {
  const server = createServer((socket) => proxy.accept(socket.unref())).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const known: { listeners?: Listeners } = {};
  const proxy = new FilteringProxy({
    profile: grounds.network,
    env: order.env,
    stateDir: order.site.stateDir,
    authorityFiles: grounds.authorityFiles,
    keptBack: () => [keptBack],
    isOwnServer: (port) => !known.listeners?.ports.includes(port),
    onRefusal(needed) {
      witness.refused(needed);
      return false;
    },
  });
  releases.push(
    () => server.close(),
    () => proxy.close(),
  );
  return { proxyPort: (server.address() as AddressInfo).port, known };
}

/** The terminals behind this process's own streams. */
function terminalsOf({ streams }: Launch): string[] {
  const devices = (streams ? [] : [0, 1, 2]).filter(isTerminal).map((fd) => fstatSync(fd).rdev);
  const all = devices.length > 0 ? namesIn("/dev").filter((name) => name.startsWith("ttys")) : [];
  return all.map((name) => `/dev/${name}`).filter((path) => devices.includes(entryAt(path)?.rdev ?? -1));
}

/** A program cannot learn the name of a directory that it may not list. */
function listable({ policy, site, cwd }: Order): string[] {
  const path = resolveExisting(cwd);
  const { decision, rule } = judge(policy, site, { kind: "read", path }, "own");
  return decision !== "allow" && (rule !== undefined || decision === "deny" || isSecret(site, path)) ? [] : [path];
}

/** Bash that starts the sandbox. No variable reaches the shell outside it, where one such as BASH_ENV would run code. */
function startLine(order: Order, launch: Launch, variables: Environment, scratch: string, system: System): string {
  const script = launch.followsDirectory ? withDirectoryReport(order.script) : order.script;
  const exports = Object.entries(variables)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !/^(?:PWD|BASH(?:OPTS|_\w+)?|SHELLOPTS|E?UID|PPID)$/.test(name))
    .map(([name, value = ""]) => `export ${name}=${shellQuote(value)}\n`);
  writeFileSync(`${scratch}/start`, `${exports.join("")}\0${script}\0`, { mode: 0o600 });
  const inside = `IFS= read -r -d '' __exports <&${START_FD}; eval "$__exports"; ${runScriptFrom(START_FD, script, zshFor(order))}`;
  const words = [
    system.sandboxExec,
    "-f",
    `${scratch}/profile.sb`,
    systemProgram("bash", order.env),
    "--norc",
    "-c",
    inside,
  ];
  const start = shellQuote(`${scratch}/start`);
  // The file may hold variables that were approved for this run alone.
  return `exec ${START_FD}<${start} && /bin/rm ${start} && exec ${words.map(shellQuote).join(" ")}`;
}

async function start(order: Order, launch: Launch, system: System, releases: Releases): Promise<Running> {
  const { site } = order;
  await tidyAfterKilled(site);
  const plain = groundsOf(order);
  const profile = withReadOnlyCaches(order, plain.profile);
  const grounds = { ...plain, profile };
  const scratch = makePrivateDirectory(`${site.stateDir}/sandbox/runs`);
  let hasJobs = false;
  releases.push(() => hasJobs || rmSync(scratch, { recursive: true, force: true }));
  const shown = `${scratch}/shown`;
  const ownTemp = profile.hasOwnTemp ? resolveExisting(mkdtempSync("/tmp/sallyport-")) : undefined;
  // The system's `rm` follows no link that appears meanwhile.
  if (ownTemp) releases.push(() => hasJobs || spawnSync("/bin/rm", ["-rf", ownTemp]));
  const witness = new Witness(order, profile);
  const keptBack = new KeptBack(order, grounds, launch.env, shown);
  const { proxyPort, known } = await serveProxy(order, grounds, keptBack, witness, releases);
  const listing = findListeners(system.netstat, proxyPort);

  const surveyor = new Surveyor(order.policy, site);
  releases.push(() => surveyor.close());
  const { mounts, absent, baseline, couldWrite, sockets } = layOut(order, profile, surveyor);
  const own = (path: string, isWritable: boolean): string => {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    mounts.set(path, { kind: "bind", isWritable });
    return path;
  };
  own(shown, false);
  const caches = own(ownTemp ?? `${homeOf(site)}/layers`, true);
  const copies = copiesOfEnvFiles(keptBack, mounts);
  keptBack.noteForMasking(baseline.known);

  const listeners = await listing;
  known.listeners = listeners;
  const openings: Mounts = new Map();
  addOpenings(order, openings);
  const network = networkFor(order, grounds, { listeners, proxyPort, sockets, openings, ownTemp });
  const proxied = grounds.network.isClosed
    ? undefined
    : { proxyPort, trustDirectory: own(await trustDirectory(site.stateDir, grounds.authorityFiles), false) };
  const env = containedEnvironment(keptBack.env, grounds, proxied);
  const temp = ownTemp ?? env.TMPDIR ?? "/tmp";
  const variables = {
    ...env,
    ...settingVariables(grounds, env, shown),
    ...cacheVariables(env, mounts, caches),
    ...nodeVariables(copies, env, mounts),
    ...(readsClosedPort(grounds, listeners) && { no_proxy: "", NO_PROXY: "" }),
    // To Seatbelt, the address by which Java reaches 127.0.0.1 over IPv6 is not loopback.
    JAVA_TOOL_OPTIONS: `-Djava.net.preferIPv4Stack=true ${env.JAVA_TOOL_OPTIONS ?? ""}`.trim(),
    TMPDIR: temp,
    TMPPREFIX: `${temp}/zsh`,
  };
  const devices = [...openings].filter(([, { kind }]) => kind === "device");
  const plan = {
    mounts: new Map([...mounts, ...devices]),
    absent,
    fillable: order.startedByGit?.files,
    listable: listable(order),
    terminals: terminalsOf(launch),
    network,
  };
  writeFileSync(`${scratch}/profile.sb`, seatbeltProfile(plan));

  const tidier = new Tidier(order, profile, { baseline, repositories: [], couldWrite }, new Set());
  const finish = tidier.begin();
  // What a job goes on to make is swept before the repository's next contained command.
  releases.push(() => finish(hasJobs ? "the word" : undefined));
  const script = startLine(order, launch, variables, scratch, system);
  const { pid, signal, ending } = await startUnconfined({ ...order, script }, { ...launch, env: {} });

  async function end(): Promise<Ending> {
    const ended = await ending;
    await baseline.search.catchUp();
    const notes = [...tidier.takeLateNotes(), ...(await tidier.tidy())];
    hasJobs = await outlives(pid);
    const output = launch.streams?.lastErrors ?? "";
    for (const needed of portsRefused(output, network)) witness.refused(needed);
    for (const each of [...keptBack.report("at the end"), ...unreadEnvFiles(order, copies)]) witness.add(each);
    if (!listeners && grounds.network.sharesServers) witness.add(NO_LOOPBACK);
    if (hasJobs && proxied) witness.add(NO_NETWORK_LATER);
    const withheld = witness.report({ exitCode: ended.exitCode, output, variables: keptBack.unsentVariables });
    return { ...ended, notes, withheld };
  }
  return { signal, ending: end() };
}

/** Whether a process group still has a living member a moment after its script has ended. */
async function outlives(group: number): Promise<boolean> {
  for (let tries = 0; tries < EMPTYING_TRIES; tries++) {
    if (!isRunning(-group)) return false;
    const { stdout } = spawnSync("/bin/ps", ["-A", "-o", "pgid=", "-o", "stat="], { env: {}, encoding: "utf8" });
    if (stdout && !new RegExp(`^ *${group} +[^Z ]`, "m").test(stdout)) return false;
    await sleep(POLL_MS);
  }
  return true;
}

export const seatbeltOn =
  (system: System = MACOS): Backend =>
  async (order, launch) => {
    const releases: Releases = [];
    const release = (): void => {
      for (const each of releases.reverse()) each();
    };
    const { signal, ending } = await start(order, launch, system, releases).catch((error) => {
      release();
      throw error;
    });
    return { signal, ending: ending.finally(release) };
  };
