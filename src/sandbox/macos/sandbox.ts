// Sets up one command's Seatbelt sandbox: its profile, its variables, its proxy, and the line that starts it.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { entryAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { systemProgram } from "../../platform/programs.js";
import { judge } from "../../policy/judge.js";
import { isSecret } from "../../policy/secrets.js";
import { runScriptFrom, withDirectoryReport, zshFor } from "../child.js";
import { containedEnvironment } from "../environment.js";
import { type Grounds, groundsOf } from "../grounds.js";
import { homeOf } from "../home-store.js";
import { hiddenIn, type Mounts } from "../layout/mounts.js";
import { addOpenings } from "../layout/openings.js";
import { Surveyor } from "../layout/survey.js";
import type { FilteringProxy, ProxyTerms } from "../network/proxy.js";
import { settleRefusal } from "../network/refusals.js";
import { trustDirectory } from "../network/trust.js";
import { Questions } from "../network/waiting.js";
import type { Order } from "../order.js";
import { makePrivateDirectory } from "../private-directory.js";
import { KeptBack } from "../secrets/kept-back.js";
import type { Release } from "../tidy/holds.js";
import { type Traces, tidyAfterKilled } from "../tidy/tidy.js";
import { Witness } from "../witness/witness.js";
import { EnvFiles } from "./env-files.js";
import { linkGitPrograms, viewRepositories, withHandedCopies } from "./git.js";
import { goRegistries } from "./go.js";
import { Home } from "./home.js";
import { hookVariables } from "./hooks.js";
import { alive, JOB_VARIABLE, jobsOf, partListeners, recordedJobs } from "./jobs.js";
import { layOut, withReadOnlyCaches } from "./layout.js";
import { listenAsProxy, networkFor, readsClosedPort } from "./network.js";
import { DESK_PROGRAMS, deskScript, ProcessDesk } from "./process-desk.js";
import { accessIn, type Network, seatbeltProfile } from "./profile.js";
import { copySettings, settingVariables } from "./settings.js";
import { cargoReading, goReading, passingOver, Shims, SWIFT } from "./shims.js";
import type { System } from "./system.js";

const START_FD = 4;

export interface SandboxRequest {
  readonly order: Order;
  /** The environment that the script would have with no sandbox. */
  readonly env: Environment;
  readonly followsDirectory?: boolean;
  /** The terminals that the command was started on. */
  readonly terminals: readonly string[];
  readonly system: System;
}

export interface Sandbox extends Traces {
  /** Bash that starts it. */
  readonly script: string;
  readonly grounds: Grounds;
  readonly network: Network;
  readonly proxyPort: number;
  readonly witness: Witness;
  readonly keptBack: KeptBack;
  readonly envFiles: EnvFiles;
  readonly home: Home;
}

/** One port serves the proxy and the desk. The proxy is loaded on first use, since most commands need none. */
function serve({ site }: Order, desk: ProcessDesk | undefined, terms: ProxyTerms): Promise<number> {
  let proxy: Promise<FilteringProxy> | undefined;
  const server = createServer((socket) => {
    socket.on("error", () => socket.destroy());
    socket.once("data", async (first: Buffer) => {
      socket.pause().unshift(first);
      if (desk && first[0] === 0) return desk.serve(socket);
      proxy ??= import("../network/proxy.js").then(({ FilteringProxy }) => new FilteringProxy(terms));
      (await proxy).accept(socket);
    });
  });
  return listenAsProxy(
    server,
    recordedJobs(site.stateDir).map(({ proxyPort }) => proxyPort),
  );
}

/** A program cannot learn the name of a directory that it may not list. */
function listable({ policy, site, cwd }: Order): string[] {
  const path = resolveExisting(cwd);
  const { decision, rule } = judge(policy, site, { kind: "read", path }, "own");
  return decision !== "allow" && (rule !== undefined || decision === "deny" || isSecret(site, path)) ? [] : [path];
}

/** Bash that starts the sandbox. No variable reaches the shell outside it, where one such as BASH_ENV would run code. */
function startLine(
  { order, followsDirectory, system }: SandboxRequest,
  variables: Environment,
  setUp: string,
  scratch: string,
): string {
  const script = followsDirectory ? withDirectoryReport(order.script) : order.script;
  const exports = Object.entries(variables)
    .filter(
      ([name]) =>
        /^[A-Za-z_]\w*$/.test(name) && !/^(?:PWD|BASH(?:OPTS|_(?!ENV$)\w+)?|SHELLOPTS|E?UID|PPID)$/.test(name),
    )
    .map(([name, value = ""]) => `export ${name}=${shellQuote(value)}\n`);
  writeFileSync(`${scratch}/start`, `${setUp}${exports.join("")}\0${script}\0`, { mode: 0o600 });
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

/** The system's `rm` follows no link that appears meanwhile. */
const removal =
  (path: string): Release =>
  () =>
    void spawnSync("/bin/rm", ["-rf", path]);

/** What it leaves on disk is removed by what it adds to `releases`. */
export async function buildSandbox(id: string, request: SandboxRequest, releases: Release[]): Promise<Sandbox> {
  const { order, system } = request;
  const { site } = order;
  await tidyAfterKilled(site);
  const plain = groundsOf(order, request.env);
  const profile = withReadOnlyCaches(order, plain.profile);
  const grounds = { ...plain, profile };
  const scratch = makePrivateDirectory(`${site.stateDir}/sandbox/runs`);
  const shown = `${scratch}/shown`;
  const ownTemp = profile.hasOwnTemp ? resolveExisting(mkdtempSync("/tmp/sallyport-")) : undefined;
  releases.push(...[scratch, ...(ownTemp ? [ownTemp] : [])].map(removal));
  const witness = new Witness(order, profile);
  const questions = new Questions(order.asker);
  const keptBack = new KeptBack(order, grounds, request.env, shown);
  const go = goRegistries(grounds, containedEnvironment(keptBack.env, grounds));
  const token = randomId(16);
  const desk = grounds.network.sharesServers ? new ProcessDesk(site, token, witness, system) : undefined;
  let usersPorts: readonly number[] = [];
  const proxyPort = await serve(order, desk, {
    profile: grounds.network,
    env: order.env,
    stateDir: site.stateDir,
    authorityFiles: grounds.authorityFiles,
    keptBack: () => [keptBack],
    isOwnServer: (port) => !usersPorts.includes(port),
    needsTls: (host, port) => go.addresses.has(`${host}:${port}`),
    onRefusal: (needed) => settleRefusal([{ questions, witness }], needed),
  });
  const neighbours = alive(site.stateDir, jobsOf(site.stateDir, site.repository), system);
  const listing = partListeners(neighbours, system, proxyPort).catch(() => undefined);

  const surveyor = new Surveyor(order.policy, site);
  releases.push(() => surveyor.close());
  const { mounts, absent, baseline, couldWrite, sockets } = layOut(order, profile, surveyor);
  const open = (path: string, isWritable: boolean): string => {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    mounts.set(path, { kind: "bind", isWritable });
    return path;
  };
  open(shown, false);
  const envFiles = new EnvFiles(profile, keptBack, mounts, `${shown}/copies`);
  releases.push(() => envFiles.close());
  keptBack.noteForMasking(baseline.known);
  const settings = copySettings(grounds, mounts);
  for (const [path, copy] of settings) envFiles.show(path, copy);
  const home = new Home(order, grounds, mounts, settings, `${ownTemp ? open(ownTemp, true) : homeOf(site)}/files`);
  // Its date tells when it was last used.
  utimesSync(homeOf(site), new Date(), new Date());
  const repositories = await viewRepositories({ order, env: request.env, profile, scratch }, mounts);

  const listeners = await listing;
  usersPorts = listeners?.others.ports ?? [];
  const openings: Mounts = new Map();
  addOpenings(order, openings);
  if (repositories.socket) openings.set(repositories.socket, { kind: "bind", isWritable: true });
  const network = networkFor(order, grounds, { listeners, proxyPort, sockets, openings, ownTemp });
  const proxied = grounds.network.isClosed
    ? undefined
    : { proxyPort, trustDirectory: open(await trustDirectory(site.stateDir, grounds.authorityFiles), false) };
  const env = containedEnvironment(keptBack.env, grounds, proxied);

  const shims = new Shims(`${shown}/bin`, env);
  const [kill] = desk ? DESK_PROGRAMS.map((name) => shims.replace(name, deskScript(proxyPort, token))) : [];
  const reading = (cache: string, script: (cache: string) => string[]): string[] =>
    entryAt(cache) && accessIn(mounts, cache) === "read" ? script(cache) : [];
  const git = shims.precede("git", repositories.script);
  shims.precede("cargo", reading(home.real("CARGO_HOME"), cargoReading));
  shims.precede("go", reading(home.real("GOMODCACHE"), goReading));
  shims.precede("swift", SWIFT);
  if (order.findings.some(({ effect }) => effect.kind === "read" && effect.passing))
    for (const name of ["grep", "rg"])
      shims.precede(name, passingOver(name, hiddenIn(mounts, ["/"]), `${shown}/hidden`));
  const hooking = { directory: `${shown}/hooks`, tree: envFiles.tree, kill, javaProperties: home.javaProperties() };
  const temp = ownTemp ?? env.TMPDIR ?? "/tmp";
  const variables = {
    ...env,
    ...settingVariables(grounds, env, settings, shown),
    ...home.variables(),
    ...hookVariables(env, mounts, hooking),
    ...(proxied && go.variables),
    ...(listeners && readsClosedPort(grounds, listeners.others) && { no_proxy: "", NO_PROXY: "" }),
    [JOB_VARIABLE]: id,
    ...(git && { SALLYPORT_GIT: git }),
    ...(git && repositories.socket && linkGitPrograms(order, dirname(git))),
    PATH: shims.path,
    TMPDIR: temp,
    TMPPREFIX: `${temp}/zsh`,
  };
  const devices = [...openings].filter(([, { kind }]) => kind === "device");
  const plan = {
    mounts: new Map([...mounts, ...devices]),
    absent,
    unreadable: envFiles.awaited,
    fillable: order.startedByGit?.files,
    listable: listable(order),
    terminals: request.terminals,
    network,
  };
  writeFileSync(`${scratch}/profile.sb`, seatbeltProfile(plan));
  const started = { ...request, order: { ...order, script: withHandedCopies(order, repositories.views) } };
  const script = startLine(started, variables, home.setUp(`${homeOf(site)}/links`), scratch);
  const traces = { baseline, couldWrite, repositories: repositories.views };
  return { ...traces, script, grounds, network, proxyPort, witness, keptBack, envFiles, home };
}
