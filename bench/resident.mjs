import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { BIN } from "../tests/support/scratch.js";
import { corpusCommands, guardedScratch, payloadOf, USUAL } from "./fixtures.mjs";
import { run } from "./timing.mjs";

const CALLS = Number(process.env.BENCH_CALLS ?? 40_000);

/** Speaks the shell client's side itself, which spares starting a shell for each call. */
async function call(scratch, [port, hello], command) {
  const socket = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
  socket.write(`${hello}\0`);
  await once(socket, "data");
  const exports = Object.entries(scratch.env).map(([name, value]) => `declare -x ${name}="${value}"\n`);
  const argv = [process.execPath, BIN, "hook", "claude-code"];
  socket.write(
    [argv.length, ...argv, process.pid, scratch.project, payloadOf(scratch, command), exports.join(""), ""].join("\0"),
  );
  const answer = Buffer.concat(await socket.toArray()).toString();
  if (!answer.includes("permissionDecision")) throw new Error(`the resident process answered: ${answer}`);
}

export async function measure() {
  const scratch = guardedScratch();
  try {
    await scratch.warm();
    const [port, hello, , pid] = readFileSync(scratch.residentFile, "utf8").split(/\s/);
    const commands = corpusCommands(scratch) ?? [USUAL, "cat .env", "grep -r a ."];
    const megabytes = [];
    for (let index = 1; index <= CALLS; index++) {
      await call(scratch, [port, hello], `${commands[index % commands.length]}\n# ${index}`);
      if (index % (CALLS / 4) === 0)
        megabytes.push(Math.round(Number(run("ps", ["-o", "rss=", "-p", pid]).stdout) / 1024));
    }
    const name = `Resident memory after each quarter of ${CALLS.toLocaleString("en")} calls`;
    return [{ name, value: `${megabytes.join(", ")} MB`, target: "under 150 MB, and flat" }];
  } finally {
    scratch.remove();
  }
}
