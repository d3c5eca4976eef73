// What containment and its undo point add to a command, in times `node -e 0`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, makeScratch } from "../tests/support/scratch.js";
import { payloadOf } from "./fixtures.mjs";
import { bareNode, interleave, run, times } from "./timing.mjs";

const FILES_PER_DIRECTORY = 20;
const ROUNDS = { rounds: 20, warmup: 5 };
const COMMAND = "./tool";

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

async function measureAt(count, target) {
  const scratch = repositoryOf(count);
  const options = { cwd: scratch.project, env: scratch.env };
  const sallyport = (args, input) => run(process.execPath, [BIN, ...args], { ...options, input });
  const contained = ({ stdout }) => {
    if (stdout !== "1\n") throw new Error("the command was not contained");
  };
  const rewritten = () =>
    JSON.parse(sallyport(["hook", "claude-code"], payloadOf(scratch, COMMAND)).stdout).hookSpecificOutput.updatedInput
      .command;
  let edits = 0;
  const edit = () => writeFileSync(join(scratch.project, "src/app.ts"), `export const app = ${edits++};\n`);
  try {
    // The hook has its own benchmark, so its rewritten lines are fetched beforehand.
    const lines = Array.from({ length: 1 + 2 * (ROUNDS.rounds + ROUNDS.warmup) }, rewritten);
    const wrapped = () => contained(run("bash", ["-c", lines.pop()], options));
    const { first } = await interleave({ first: wrapped }, { rounds: 1, warmup: 0 });
    const ms = await interleave(
      {
        node: bareNode,
        plain: () => run("bash", ["-c", COMMAND], options),
        unchanged: wrapped,
        edited: () => wrapped(edit()),
        unconfined: () => sallyport(["run", "--sandbox", "off", "--allow-changes", "--", COMMAND]),
        run: () => contained(sallyport(["run", "--", COMMAND], edit())),
      },
      ROUNDS,
    );
    const files = `${count.toLocaleString("en")} files`;
    return [
      {
        name: `${files}: added to a host's command, after an edit`,
        value: times(ms.edited - ms.plain, ms.node),
        target,
      },
      {
        name: `${files}: added to a host's command, nothing changed`,
        value: times(ms.unchanged - ms.plain, ms.node),
        target,
      },
      {
        name: `${files}: added to sallyport run, after an edit`,
        value: times(ms.run - ms.unconfined, ms.node),
        target,
      },
      { name: `${files}: the very first command (one sample)`, value: times(first - ms.plain, ms.node) },
    ];
  } finally {
    scratch.remove();
  }
}

export async function measure() {
  return [...(await measureAt(5000, "at most 4x")), ...(await measureAt(50_000))];
}
