// What containment and its undo point add to a command, in times `node -e 0`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { BIN, makeScratch, writeFiles } from "../tests/support/scratch.js";
import { payloadOf } from "./fixtures.mjs";
import { peerTasks } from "./sandbox-peers.mjs";
import { bareNode, interleave, run, times } from "./timing.mjs";

const FILES_PER_DIRECTORY = 20;
const ROUNDS = { rounds: 20, warmup: 5 };
const FEW_ROUNDS = { rounds: 5, warmup: 1 };
const COMMAND = "./tool";
const KEYS = 1900;
const PACKAGES = 200;

function repositoryOf(count) {
  const scratch = makeScratch();
  for (let index = 0; index < count; index++) {
    const number = Math.floor(index / FILES_PER_DIRECTORY);
    const directory = join(scratch.project, `packages/p${Math.floor(number / 50)}/d${number}`);
    if (index % FILES_PER_DIRECTORY === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `f${index}.ts`), `export const value = ${index % 100};\n`);
  }
  writeFileSync(join(scratch.project, COMMAND), '#!/bin/sh\necho "$SALLYPORT_SANDBOX"\n', { mode: 0o755 });
  scratch.git("add", "-A");
  scratch.git("commit", "-qm", "Fill");
  return scratch;
}

/** Gives `use` a repository of that many files, and the ways to run a command in it. */
async function withRepository(count, use) {
  const scratch = repositoryOf(count);
  const options = { cwd: scratch.project, env: scratch.env };
  const sallyport = (args, input) => run(process.execPath, [BIN, ...args], { ...options, input });
  const contained = ({ stdout }) => {
    if (!stdout.endsWith("1\n")) throw new Error("the command was not contained");
  };
  /** The hook has its own benchmark, so its rewritten lines are fetched beforehand. */
  function wrapped({ rounds, warmup }, command = COMMAND) {
    const rewritten = () => JSON.parse(sallyport(["hook", "claude-code"], payloadOf(scratch, command)).stdout);
    const lines = Array.from({ length: rounds + warmup }, () => rewritten().hookSpecificOutput.updatedInput.command);
    return () => contained(run("bash", ["-c", lines.pop()], options));
  }
  const plain = (command = COMMAND) => run("bash", ["-c", command], options);
  try {
    return await use({ scratch, sallyport, contained, wrapped, plain: () => plain(), outside: plain });
  } finally {
    scratch.remove();
  }
}

const measureAt = (count, target) =>
  withRepository(count, async ({ scratch, sallyport, contained, wrapped, plain }) => {
    let edits = 0;
    const edit = () => writeFileSync(join(scratch.project, "src/app.ts"), `export const app = ${edits++};\n`);
    const one = { rounds: 1, warmup: 0 };
    const [unchanged, afterEdit] = [wrapped(ROUNDS), wrapped(ROUNDS)];
    const { first } = await interleave({ first: wrapped(one) }, one);
    const ms = await interleave(
      {
        node: bareNode,
        plain,
        unchanged,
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
      { name: "added to sallyport run, after an edit", value: times(ms.run - ms.unconfined, ms.node), target },
      { name: "the very first command (one sample)", value: times(first - ms.plain, ms.node) },
      { name: "added by codex sandbox, which has no undo", value: peer("codex") },
      { name: "added by sandbox-runtime, which has no undo", value: peer("runtime") },
    ].map((row) => ({ ...row, name: `${count.toLocaleString("en")} files: ${row.name}` }));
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

export async function measure() {
  return [
    ...(await measureAt(5000, "at most 2.5x")),
    ...(await measureAt(50_000, "at most 4x")),
    await measureKeys("committed"),
    await measureKeys("untracked"),
    await measureInstall(),
  ];
}
