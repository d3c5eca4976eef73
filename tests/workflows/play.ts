/**
 * Plays one project twice over, a step at a time: through the installed hook, and by hand in a second scratch home.
 *
 * A project is `{ files, ignored, home, env, path, isUnprivileged, steps }`. `files` are committed, `ignored` are not,
 * and `home` lies beside the project. Any of the text may hold `{port1}` to `{port9}`, which are free ports, and
 * `{home}`. A step is a command, or one of:
 *
 * - `{ run, keep, fails, cwd, session }`: `keep` is a pattern, and only its matches in the output are compared.
 * - `{ write, content }`: the host's own file tool.
 * - `{ user }`: a command that the person types. It is not counted.
 *
 * A step has worked if its exit code, its output and its changes to the project's files are the control's.
 */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { shellQuote } from "../../src/model/text.js";
import { writeFiles } from "../support/scratch.js";
import { hooked, USERS } from "../system/hooked.js";
import { workplace } from "../system/sandbox/harness.js";

const STEP_MS = 240_000;
/** How this machine reaches its package registry. */
const MACHINE = /^(?:NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:https?|no)_proxy)$/i;
const registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();

/**
 * A step binds its port many seconds after this. One that the system picked could by then be any other process's, so
 * these lie below its range, and the first of a block of ten is held to keep other tests off the block.
 */
async function freePorts() {
  for (let first = 21_000; ; first += 10) {
    const holder = createServer().listen(first, "127.0.0.1");
    if (!(await once(holder, "listening").catch(() => false))) continue;
    onTestFinished(() => void holder.close());
    return Array.from({ length: 9 }, (_, index) => first + 1 + index);
  }
}

/** Ends what the steps left running, which is known by its directory. */
function stopProcessesIn(root) {
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      if (readlinkSync(`/proc/${pid}/cwd`).startsWith(`${root}/`)) process.kill(Number(pid), "SIGKILL");
    } catch {
      // It has ended, or is not ours.
    }
  }
}

/** A checkout of the project in one scratch home. */
async function setUp(project, place) {
  const ports = await freePorts();
  const root = join(place.home, "app");
  const fill = (text) => text.replace(/\{port(\d)\}/g, (_, n) => ports[n - 1]).replaceAll("{home}", place.home);
  const filled = (texts = {}) => Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => MACHINE.test(name))),
    ...{ npm_config_registry: registry, npm_config_update_notifier: "false", NO_COLOR: "1" },
    ...{ GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" },
    PATH: [dirname(process.execPath), ...(project.path ?? []), "/usr/bin:/bin"].join(":"),
    CLAUDE_PROJECT_DIR: root,
    ...filled(project.env),
  };
  writeFiles(place.home, filled(project.home));
  writeFiles(root, filled(project.files));
  const byHand = (command, cwd = root) => place.launch(["bash", "-c", command], { cwd, env });
  await byHand("git init -q -b main && git add -A && git commit -qm Start").done;
  writeFiles(root, filled(project.ignored));
  onTestFinished(() => stopProcessesIn(place.root));

  /** Text without what must differ between two runs. */
  const general = (text) =>
    ports
      .reduce((rest, port, index) => rest.replaceAll(String(port), `{port${index + 1}}`), text)
      .replaceAll(place.home, "{home}")
      .replace(/\b\d+(?:\.\d+)? ?(?:ms|m|s|seconds)\b(?: \d+s)?|\b\d\d:\d\d:\d\d\b/g, "{time}");

  /** By name, a digest of each file that git does not ignore. */
  async function files() {
    const { stdout } = await byHand("git ls-files -z --cached --others --exclude-standard").done;
    const digest = (path) =>
      lstatSync(path, { throwIfNoEntry: false })?.isFile()
        ? createHash("sha1")
            .update(general(readFileSync(path, "latin1")))
            .digest("hex")
        : "none";
    return new Map(stdout.split("\0").map((name) => [name, digest(join(root, name))]));
  }

  /** Performs a step, and returns its result with all that is to be compared. */
  async function observe(step, perform) {
    const before = await files();
    const result = await perform({ cwd: join(root, step.cwd ?? "."), env, session: step.session, approve: true });
    const changes = [...(await files())].filter(([name, digest]) => before.get(name) !== digest);
    const { stdout = "", stderr = "", status, context = "" } = result;
    const output = general(`${stdout}\n${stderr.replace(/^sallyport: .*\n/gm, "")}`);
    const seen = { status, output: step.keep ? (output.match(step.keep) ?? []).join("\n") : output.trim(), changes };
    const note = [...(stderr.match(/^sallyport: .*/gm) ?? []), context].join("\n").trim();
    return { ...result, output, note, seen, key: JSON.stringify(seen) };
  }
  return { place, root, fill, byHand, observe };
}

/** A step that hangs is ended, and counts as failed. */
async function finished({ child, done }) {
  const timer = setTimeout(() => {
    child.kill("SIGKILL");
    for (const stream of child.stdio) stream.destroy();
  }, STEP_MS);
  return done.finally(() => clearTimeout(timer));
}

const byControl = ({ root, fill, byHand, observe }, step) =>
  observe(step, ({ cwd }) => {
    if (step.run !== undefined) return finished(byHand(fill(step.run), cwd));
    const path = shellQuote(join(root, step.write));
    return byHand(`mkdir -p "$(dirname ${path})" && printf %s ${shellQuote(fill(step.content))} > ${path}`).done;
  });

const byAgent = ({ place, root, fill, observe }, step) =>
  observe(step, async (options) =>
    step.run === undefined
      ? place.writeTool(join(root, step.write), fill(step.content), options)
      : finished(await place.startBash(fill(step.run), options)),
  );

/** Does what the note's first advice says, with a person's yes. Undefined where it names no command. */
async function followAdvice(agent, step, note) {
  const [whole, options, quoted] =
    /sallyport run ((?:--with '[^']*' )+)-- 'COMMAND'|sallyport run --with .*'|Run `([^`]+)`/.exec(note) ?? [];
  const command = quoted ?? whole;
  if (options) return byAgent(agent, { ...step, run: `sallyport run ${options}-- ${shellQuote(step.run)}` });
  if (!command) return undefined;
  await byAgent(agent, { ...step, run: command });
  return byAgent(agent, step);
}

const difference = (got, wanted) =>
  ["status", "output", "changes"]
    .map((part) => [part, ...[got, wanted].map(({ seen }) => JSON.stringify(seen[part])?.slice(-700))])
    .filter(([part]) => JSON.stringify(got.seen[part]) !== JSON.stringify(wanted.seen[part]))
    .map(([part, is, was]) => `${part}: ${is}\n  control: ${was}`)
    .concat(got.status === wanted.status ? [] : got.output.slice(-1000))
    .join("\n");

async function compare(agent, control, step) {
  const label = step.run ?? `Write ${step.write}`;
  const [got, wanted] = await Promise.all([byAgent(agent, step), byControl(control, step)]);
  if ((wanted.status !== 0) !== Boolean(step.fails) || (step.keep && wanted.seen.output === ""))
    throw new Error(`The control did not do what the step expects: ${label}\n${wanted.output.slice(-3000)}`);
  if (process.env.WORKFLOWS_VERBOSE) process.stdout.write(`$ ${label}\n${got.seen.output.slice(-300)}\n${got.note}\n`);
  if (!got.ran) return { label, result: "denied", detail: got.reason };
  if (got.key === wanted.key) return { label, result: got.decision === "ask" ? "asked" : "worked", detail: got.reason };
  if (got.note === "") return { label, result: "silent", detail: difference(got, wanted) };
  const again = await followAdvice(agent, step, got.note);
  // The first try has already made some of the changes.
  if (!again || (again.status === wanted.status && again.seen.output === wanted.seen.output))
    return { label, result: "told", detail: `${got.note}\n${difference(got, wanted)}` };
  return { label, result: "misadvised", detail: `${got.note}\n${difference(again, wanted)}\n${again.note}` };
}

/** Resolves to each step's `{ label, result, detail }`. */
export async function play(project) {
  // PostgreSQL refuses to run as root.
  const user = project.isUnprivileged ? USERS.at(-1) : USERS[0];
  const agent = await setUp(project, await hooked(user));
  const control = await setUp(project, workplace(user));
  const results = [];
  for (const step of project.steps.map((each) => (typeof each === "string" ? { run: each } : each))) {
    if (step.user === undefined) results.push(await compare(agent, control, step));
    else
      for (const { status, all } of await Promise.all(
        [agent, control].map(({ byHand, fill }) => byHand(fill(step.user)).done),
      ))
        if (status !== 0)
          throw new Error(
            `The person's own command failed: ${step.user}\n${all}\nafter ${JSON.stringify(results, null, 1)}`,
          );
  }
  return results;
}
