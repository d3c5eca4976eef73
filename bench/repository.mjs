// A repository of many files, and the ways to run a contained command in it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, makeScratch } from "../tests/support/scratch.js";
import { payloadOf } from "./fixtures.mjs";
import { run } from "./timing.mjs";

const FILES_PER_DIRECTORY = 20;
export const COMMAND = "./tool";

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
export async function withRepository(count, use) {
  const scratch = repositoryOf(count);
  const options = { cwd: scratch.project, env: scratch.env };
  const sallyport = (args, input) => run(process.execPath, [BIN, ...args], { ...options, input });
  const contained = ({ stdout }) => {
    if (!stdout.endsWith("1\n")) throw new Error("the command was not contained");
  };
  /** The hook has its own benchmark, so its rewritten lines are fetched beforehand. */
  function wrapped({ rounds, warmup }, command = COMMAND, check = contained) {
    const rewritten = () => JSON.parse(sallyport(["hook", "claude-code"], payloadOf(scratch, command)).stdout);
    const lines = Array.from({ length: rounds + warmup }, () => rewritten().hookSpecificOutput.updatedInput.command);
    return () => check(run("bash", ["-c", lines.pop()], options));
  }
  /** As an agent on Qwen Code sends it. */
  function throughRunner({ rounds, warmup }) {
    const line = `${scratch.stateDir}/run '${COMMAND}'`;
    const payload = JSON.stringify({ ...JSON.parse(payloadOf(scratch, line)), tool_name: "run_shell_command" });
    for (let count = 0; count < rounds + warmup; count++) sallyport(["hook", "qwen-code"], payload);
    return () => contained(run("bash", ["-c", line], options));
  }
  const plain = (command = COMMAND) => run("bash", ["-c", command], options);
  try {
    return await use({ scratch, sallyport, contained, wrapped, throughRunner, plain: () => plain(), outside: plain });
  } finally {
    scratch.remove();
  }
}
