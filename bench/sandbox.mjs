// What containment and its undo point add to a command, in times `node -e 0`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, writeFiles } from "../tests/support/scratch.js";
import { COMMAND, withRepository } from "./repository.mjs";
import { peerTasks } from "./sandbox-peers.mjs";
import { bareNode, interleave, times } from "./timing.mjs";

const ROUNDS = { rounds: 20, warmup: 5 };
const FEW_ROUNDS = { rounds: 5, warmup: 1 };
const LINE_ROUNDS = { rounds: 7, warmup: 5 };
const ONE_ROUND = { rounds: 1, warmup: 0 };
const THINKING_MS = 8000;
const PORT_OPENING_MS = 2000;
const OUTPUT_BYTES = 10_000_000;
const KEYS = 1900;
const PACKAGES = 200;

const measureAt = (count, target) =>
  withRepository(count, async ({ scratch, sallyport, contained, wrapped, throughRunner, plain }) => {
    let edits = 0;
    const edit = () => writeFileSync(join(scratch.project, "src/app.ts"), `export const app = ${edits++};\n`);
    const [unchanged, afterEdit] = [wrapped(ROUNDS), wrapped(ROUNDS)];
    const { first } = await interleave({ first: wrapped(ONE_ROUND) }, ONE_ROUND);
    const ms = await interleave(
      {
        node: bareNode,
        plain,
        unchanged,
        runner: throughRunner(ROUNDS),
        edited: () => afterEdit(edit()),
        unconfined: () => sallyport(["run", "--sandbox", "off", "--allow-changes", "--", COMMAND]),
        run: () => contained(sallyport(["run", "--", COMMAND], edit())),
      },
      ROUNDS,
    );
    const peers = await interleave({ node: bareNode, ...peerTasks(scratch, COMMAND) }, { rounds: 10, warmup: 2 });
    const peer = (name) => (peers[name] ? times(peers[name] - peers.apart, peers.node) : "not installed");
    return [
      { name: "added to a host's command, after an edit", value: times(ms.edited - ms.plain, ms.node), target },
      { name: "added to a host's command, nothing changed", value: times(ms.unchanged - ms.plain, ms.node), target },
      { name: "added to a command that the agent sends to the runner", value: times(ms.runner - ms.plain, ms.node) },
      { name: "added to sallyport run, after an edit", value: times(ms.run - ms.unconfined, ms.node), target },
      { name: "the very first command, with no session (one sample)", value: times(first - ms.plain, ms.node) },
      { name: "added by codex sandbox, which has no undo", value: peer("codex") },
      { name: "added by sandbox-runtime, which has no undo", value: peer("runtime") },
    ].map((row) => ({ ...row, name: `${count.toLocaleString("en")} files: ${row.name}` }));
  });

/** As in a session, where the user types and the model thinks between its start and its first command. */
const measureFirstInSession = (count) =>
  withRepository(count, async ({ scratch, sallyport, wrapped, plain }) => {
    const start = { session_id: "bench", cwd: scratch.project, hook_event_name: "SessionStart" };
    sallyport(["hook", "claude-code"], JSON.stringify(start));
    await sleep(THINKING_MS);
    const { first } = await interleave({ first: wrapped(ONE_ROUND) }, ONE_ROUND);
    const ms = await interleave({ node: bareNode, plain }, FEW_ROUNDS);
    const name = `${count.toLocaleString("en")} files: the first command, ${THINKING_MS / 1000} s into a session (one sample)`;
    return { name, value: times(first - ms.plain, ms.node) };
  });

/** Lines of other shapes, once the repository has its helper. */
const measureLines = () =>
  withRepository(5000, async ({ scratch, wrapped, outside }) => {
    const source = readFileSync(import.meta.filename, "utf8");
    writeFiles(scratch.project, { "dist/log": source.repeat(OUTPUT_BYTES / source.length) });
    const edit = () => writeFileSync(join(scratch.project, "src/app.ts"), `export const app = ${Math.random()};\n`);
    const lines = {
      "contained code with 10 MB of output": `cat dist/log; ${COMMAND}`,
      "a write outside the sandbox": "echo text > notes/new.md",
      "git commit": "git commit -qam Edit",
      "contained code, then git commit": `${COMMAND} && git commit -qam Edit`,
    };
    const rows = [];
    for (const [name, line] of Object.entries(lines)) {
      const ours = wrapped(LINE_ROUNDS, line, () => undefined);
      const ms = await interleave(
        { node: bareNode, plain: () => outside(line, edit()), ours: () => ours(edit()) },
        LINE_ROUNDS,
      );
      rows.push({ name: `5,000 files: added to ${name}`, value: times(ms.ours - ms.plain, ms.node) });
    }
    return rows;
  });

const measureKeys = (kind) =>
  withRepository(0, async ({ scratch, wrapped, plain }) => {
    const keys = Array.from({ length: KEYS }, (_, index) => [`test/fixtures/${index % 20}/${index}.key`, `${index}\n`]);
    writeFiles(scratch.project, Object.fromEntries(keys));
    if (kind === "committed")
      for (const args of [
        ["add", "-A"],
        ["commit", "-qm", "Keys"],
      ])
        scratch.git(...args);
    const ms = await interleave({ node: bareNode, plain, wrapped: wrapped(FEW_ROUNDS) }, FEW_ROUNDS);
    const name = `${KEYS.toLocaleString("en")} ${kind} .key files: added to a host's command`;
    return { name, value: times(ms.wrapped - ms.plain, ms.node) };
  });

const measureInstall = () =>
  withRepository(0, async ({ scratch, wrapped, outside }) => {
    const args = [join(import.meta.dirname, "sandbox-registry.mjs"), scratch.root, String(PACKAGES)];
    const server = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
    try {
      const { registry, cafile, dependencies, lock } = JSON.parse(
        (await once(createInterface(server.stdout), "line"))[0],
      );
      writeFiles(scratch.home, {
        ".npmrc": `registry=${registry}/\ncafile=${cafile}\n${registry.replace("https:", "")}/:_authToken=bench-token\naudit=false\nfund=false\nupdate-notifier=false\n`,
      });
      writeFiles(scratch.project, {
        "package.json": JSON.stringify({ dependencies }),
        "package-lock.json": JSON.stringify(lock),
      });
      const cache = join(scratch.root, "cache");
      const command = `npm ci --cache ${cache} && ${COMMAND}`;
      const cold = (task) => () => task(rmSync(cache, { recursive: true, force: true }));
      const ms = await interleave(
        { outside: cold(() => outside(command)), inside: cold(wrapped(FEW_ROUNDS, command)) },
        FEW_ROUNDS,
      );
      return {
        name: `npm ci of ${PACKAGES} packages from a private HTTPS registry on loopback, in times its time outside`,
        target: "at most 1.25x",
        value: times(ms.inside, ms.outside),
      };
    } finally {
      server.stdin.end();
    }
  });

/** Prints its port, and answers until its input ends. */
const SERVER = `const server = http.createServer((_, response) => response.end("hello"));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", process.exit);`;

const measureServer = () =>
  withRepository(0, async ({ scratch }) => {
    const options = { cwd: scratch.project, env: scratch.env, stdio: ["pipe", "pipe", "inherit"] };
    const servers = [
      ["-e", SERVER],
      [BIN, "run", "--", `node -e '${SERVER}'`],
    ].map((args) => spawn(process.execPath, args, options));
    try {
      const ports = await Promise.all(
        servers.map(async ({ stdout }) => (await once(createInterface(stdout), "line"))[0]),
      );
      await sleep(PORT_OPENING_MS);
      const [outside, inside] = ports.map((port) => async () => (await fetch(`http://127.0.0.1:${port}`)).text());
      const ms = await interleave({ outside, inside }, { rounds: 500, warmup: 200 });
      const name = "your request to a contained server, in times its time outside";
      return { name, value: `${times(ms.inside, ms.outside)} (${(ms.inside - ms.outside).toFixed(2)} ms more)` };
    } finally {
      for (const { stdin } of servers) stdin.end();
      await Promise.all(servers.map((server) => once(server, "exit")));
    }
  });

export async function measure() {
  return [
    ...(await measureAt(5000, "at most 2.5x")),
    ...(await measureAt(50_000, "at most 4x")),
    await measureFirstInSession(5000),
    await measureFirstInSession(50_000),
    ...(await measureLines()),
    await measureKeys("committed"),
    await measureKeys("untracked"),
    await measureInstall(),
    await measureServer(),
  ];
}
