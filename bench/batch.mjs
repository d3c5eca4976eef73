import { resolve } from "node:path";
import { BIN, makeScratch } from "../tests/support/scratch.js";
import { corpusCommands, USUAL } from "./fixtures.mjs";
import { interleave, run, times } from "./timing.mjs";

const SAMPLE = [
  USUAL,
  "npm test 2>&1 | tail -5",
  "sed -n '1,80p' src/app.ts",
  "git add -A && git commit -m wip",
  "rg -n TODO src",
];

/** The peer has no batch command, so this is the same job through its library, also in a process of its own. */
const PEER_BATCH = `
  import { readFileSync } from "node:fs";
  import { checkCommand } from "cc-safety-net/api";
  const lines = readFileSync(0, "utf8").trim().split("\\n");
  console.log(lines.map((line) => JSON.stringify(checkCommand(JSON.parse(line)))).join("\\n"));`;

export async function measure() {
  const scratch = makeScratch();
  try {
    const real = corpusCommands(scratch);
    const commands = real ?? Array.from({ length: 5000 }, (_, index) => `${SAMPLE[index % SAMPLE.length]} # ${index}`);
    const input = commands.map((command) => JSON.stringify({ command, cwd: scratch.project })).join("\n");
    const options = { env: scratch.env, input };
    const ms = await interleave(
      {
        ours: () =>
          run(process.execPath, [BIN, "check", "--batch", "--sandbox", "on"], { ...options, cwd: scratch.project }),
        peer: () =>
          run(process.execPath, ["--input-type=module", "-e", PEER_BATCH], {
            ...options,
            cwd: resolve(import.meta.dirname, ".."),
          }),
      },
      { rounds: 3, warmup: 0 },
    );
    const rate = (time) => `${Math.round((1000 * commands.length) / time)}/s`;
    return [
      {
        name: `check --batch, ${commands.length} ${real ? "real" : "made-up"} commands, start-up included`,
        value: rate(ms.ours),
      },
      { name: "cc-safety-net's checkCommand on the same", value: rate(ms.peer) },
      { name: "Our rate over the peer's", value: times(ms.peer, ms.ours), target: "at least 3x" },
    ];
  } finally {
    scratch.remove();
  }
}
