// How long a secret that the user saves stays open to a contained program that reads it without a pause.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, CANARY, makeScratch, writeFiles } from "../tests/support/scratch.js";
import { median } from "./timing.mjs";

const SAVES = 15;

/** Prints, for each number in the secret, for how many milliseconds it could be read. */
const READER = `const fs = require("node:fs");
const seen = new Map();
console.log("up");
while (!fs.existsSync("stop")) {
  let text = "";
  try { text = fs.readFileSync(process.argv[2], "utf8"); } catch {}
  const save = /${CANARY}-(\\d+)/.exec(text)?.[1];
  if (save) seen.set(save, [seen.get(save)?.[0] ?? performance.now(), performance.now()]);
}
console.log(JSON.stringify([...seen.values()].map(([first, last]) => last - first)));
`;

async function windowsAt(path, runs, savesPerRun) {
  const windows = [];
  for (let run = 0; run < runs; run++) {
    const { project, env, remove } = makeScratch();
    writeFiles(project, { "reader.cjs": READER });
    const reader = spawn(process.execPath, [BIN, "run", "--", `node reader.cjs ${path}`], { cwd: project, env });
    const lines = createInterface(reader.stdout);
    await once(lines, "line");
    for (let save = 0; save < savesPerRun; save++) {
      await sleep(500 + 100 * Math.random());
      writeFiles(project, { draft: `API_KEY=${CANARY}-${save}\n` });
      renameSync(join(project, "draft"), join(project, path));
    }
    await sleep(500);
    writeFiles(project, { stop: "" });
    const [[line]] = await Promise.all([once(lines, "line"), once(reader, "close")]);
    windows.push(...Array.from({ length: savesPerRun }, (_, save) => JSON.parse(line)[save] ?? 0));
    remove();
  }
  return `${median(windows).toFixed(1)} ms, at most ${Math.max(...windows).toFixed(1)}`;
}

export const measure = async () => [
  { name: "A saved .env is open to a running sandbox for", value: await windowsAt(".env", 1, SAVES) },
  { name: "A new secret in a directory that held none is open for", value: await windowsAt("src/.env", 5, 1) },
];
