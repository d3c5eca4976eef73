// Runs in a network namespace of its own: starts the mock model, runs one agent against it, and prints what it saw.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { startMockModel } from "./mock-model.mjs";

const TIMEOUT_MS = 180_000;
const SETTLE_MS = 1500;

const { argv, cwd, env, port, calls, subagentCalls, dialogue } = JSON.parse(readFileSync(0, "utf8"));
execFileSync("ip", ["link", "set", "lo", "up"], { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
const seen = await startMockModel(port, calls, subagentCalls);

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const onTerminal = ["script", "-qfec", `stty cols 200 rows 50; exec ${argv.map(quote).join(" ")}`, "/dev/null"];
const [program, ...args] = dialogue ? onTerminal : argv;
const agent = spawn(program, args, { cwd, env, detached: true, stdio: [dialogue ? "pipe" : "ignore", "pipe", "pipe"] });

let output = "";
let read = 0;
function report(status) {
  try {
    process.kill(-agent.pid, "SIGKILL");
  } catch {
    // It has left nothing running.
  }
  process.stdout.write(JSON.stringify({ ...seen, status, output: stripVTControlCharacters(output) }), () =>
    process.exit(),
  );
}

/** A terminal interface places words with cursor moves, so blanks are left out of the comparison. */
const squeezed = (text) => stripVTControlCharacters(text).replace(/\s/g, "");

/** Each step waits for a text on the screen, then types its keys. A step with no keys ends the run. */
function converse() {
  const [step] = dialogue ?? [];
  if (!step || !squeezed(output.slice(read)).includes(squeezed(step.after))) return;
  dialogue.shift();
  read = output.length;
  setTimeout(() => (step.keys ? agent.stdin.write(step.keys) : report("ended")), SETTLE_MS);
}

for (const stream of [agent.stdout, agent.stderr]) {
  stream.setEncoding("utf8").on("data", (text) => {
    output += text;
    converse();
  });
}
setTimeout(() => report("timed out"), TIMEOUT_MS);
report((await once(agent, "exit"))[0]);
