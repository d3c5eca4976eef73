import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSocketServer } from "node:net";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { procText } from "../../../src/platform/proc.js";
import { BIN, makeScratch, writeFiles } from "../../support/scratch.js";

const NOBODY = { uid: 65534, gid: 65534 };
const nobodyCanRun = () => spawnSync(process.execPath, [BIN, "--version"], { ...NOBODY, cwd: "/" }).status === 0;

/** Whoever runs the tests, and under root an ordinary user too, where one can read the build. */
export const USERS = [
  { name: process.getuid() === 0 ? "root" : "the current user", ids: {} },
  ...(process.getuid() === 0 && nobodyCanRun() ? [{ name: "an ordinary user", ids: NOBODY }] : []),
];

/** Code that the gate cannot see into, so that the line is contained. */
export const node = (code) => `node -e ${shellQuote(code)}`;

/** A shell script that the gate cannot see into. */
export const unseen = (script) =>
  node(
    `process.exitCode = child_process.spawnSync("bash", ["-c", ${JSON.stringify(script)}], { stdio: "inherit" }).status`,
  );

/** An outer sandbox that leaves nothing of the machine but its programs, for tests of a tier that opens everything. */
function apart(root) {
  const repository = resolve(dirname(BIN), "..");
  const shown = [
    "/usr",
    "/bin",
    "/lib",
    "/lib64",
    "/etc",
    dirname(dirname(process.execPath)),
    repository,
    realpathSync(join(repository, "node_modules")),
  ];
  const mounts = [
    ...shown.flatMap((path) => ["--ro-bind-try", path, path]),
    "--bind",
    "/proc",
    "/proc",
    "--dev-bind",
    "/dev",
    "/dev",
  ];
  return ["bwrap", "--unshare-user", ...mounts, "--bind", root, root];
}

/** A scratch home and project that belong to `user`, removed when the test ends. */
export function workplace(user = USERS[0], { isApart = false } = {}) {
  const scratch = makeScratch();
  const { root, project, stateDir } = scratch;
  const env = { ...scratch.env, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  const own = () => user.ids.uid && spawnSync("chown", ["-R", "--from=0", `${user.ids.uid}:${user.ids.gid}`, root]);
  onTestFinished(() => {
    // The helper ends every sandbox when its state directory goes.
    spawnSync("chmod", ["-R", "u+rwX", root], { stdio: "ignore" });
    scratch.remove();
  });

  function launch(argv, options = {}) {
    own();
    const [program, ...args] = [...(isApart ? apart(root) : []), ...argv];
    const child = spawn(program, args, { cwd: options.cwd ?? project, env: { ...env, ...options.env }, ...user.ids });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (seen[name] += chunk));
    child.stdin.on("error", () => {});
    if (!options.keepsInput) child.stdin.end(options.input);
    const done = once(child, "close").then(([status]) => ({ status, ...seen, all: seen.stdout + seen.stderr }));
    return { child, seen, done };
  }
  const sallyport = (args, options) => launch([process.execPath, BIN, ...args], options);
  const start = (command, options = {}) => {
    const asked = (options.with ?? []).flatMap((rule) => ["--with", rule]);
    return sallyport(["run", ...asked, ...(options.flags ?? []), "--", command], options);
  };
  return {
    ...scratch,
    env,
    launch,
    start,
    run: (command, options) => start(command, options).done,
    /** Runs with a yes to every question. */
    approve: (command, options) => start(command, { ...options, flags: ["--allow-changes"] }).done,
    sallyport: (args, options) => sallyport(args, options).done,
    git: (...args) => {
      own();
      return execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe", ...user.ids });
    },
    write: (files) => writeFiles(project, files),
    policy: (policy) => writeFiles(stateDir, { "policy.yaml": JSON.stringify(policy) }),
    read: (path) => readFileSync(resolve(project, path), "utf8"),
    /** Whether some contained command has yet to be tidied up after. */
    isBusy: () => readdirSync(`${stateDir}/sandbox/unswept`, { recursive: true }).some((name) => name.includes("/")),
    has: (path) => existsSync(resolve(project, path)),
  };
}

/** An HTTP server on loopback that records what reaches it. */
export async function server(host = "127.0.0.1", answer = (_request, response) => response.end("hello")) {
  const requests = [];
  const http = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    answer(request, response);
  });
  const counts = { connections: 0 };
  http.on("connection", () => counts.connections++);
  await once(http.listen(0, host), "listening");
  onTestFinished(() => {
    http.closeAllConnections();
    http.close();
  });
  const { port } = http.address();
  return { port, url: `http://${host}:${port}`, requests, counts, http, close: () => once(http.close(), "close") };
}

/** A Unix socket of the user's, which says "hello". */
export async function socketAt(path, onConnection = (socket) => socket.end("hello")) {
  mkdirSync(dirname(path), { recursive: true });
  const listener = createSocketServer(onConnection);
  await once(listener.listen(path), "listening");
  chmodSync(path, 0o777);
  onTestFinished(() => void listener.close());
  return path;
}

/** Code that prints what the socket says, or "closed". */
export const greeting = (path) =>
  node(`net.connect(${JSON.stringify(path)}).on("error", () => console.log("closed")).pipe(process.stdout)`);

const processes = () => readdirSync("/proc").map(Number).filter(Boolean);

/** Whether some sandbox has a mount on the path. */
export const isMounted = (path) => processes().some((pid) => procText(pid, "mountinfo").includes(` ${path} `));

/** The helpers that this test's commands have started. */
export const helpersOf = ({ stateDir }) =>
  processes().filter((pid) => procText(pid, "cmdline").includes(`\0serve\0${stateDir}/`));

/** For `expect.poll`, on a machine that may be very busy. */
export const PATIENT = { timeout: 60_000, interval: 50 };
