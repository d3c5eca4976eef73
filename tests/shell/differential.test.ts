import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { FILES, STUBS, scripts } from "./generator.js";
import { analyse } from "./support.js";

// The long mode: SHELL_SCRIPTS=20000 SHELL_SEED=7 npx vitest run tests/shell/differential.test.ts
const COUNT = Number(process.env.SHELL_SCRIPTS ?? 200);
const SEED = Number(process.env.SHELL_SEED ?? 1);

const root = realpathSync(mkdtempSync(join(tmpdir(), "sallyport-bash-")));
const project = join(root, "work");
const log = join(root, "log");
const place = {
  project,
  home: join(project, "home"),
  env: { PATH: join(root, "bin"), HOME: join(project, "home"), LC_ALL: "C" },
};
const BASH = execFileSync("sh", ["-c", "command -v bash"], { encoding: "utf8" }).trim();

const record = (words) =>
  `#!/bin/sh\nline=; ${words}\nfor word; do line="$line\u001f$word"; done\nprintf '%s\\036' "\${0##*/}$line" >> '${log}'\n`;
writeFiles(root, {
  "bin/yep": record(""),
  "bin/nope": `${record("")}exit 1\n`,
  "bin/say": `${record("")}echo "$@"\n`,
  "bin/peek": record('read -r first; set -- "$first"'),
});
for (const stub of STUBS) chmodSync(join(root, "bin", stub), 0o755);
symlinkSync(BASH, join(root, "bin/bash"));
writeFiles(project, Object.fromEntries(FILES.map((name) => [name, `${join(project, name)}\n`])));
symlinkSync("sub/deep", join(project, "link"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Runs a script, and gives the stubs' arguments and the files that it made. */
function observe(script) {
  writeFileSync(log, "");
  // With its output piped, this also waits for whatever the script left running.
  spawnSync(BASH, ["--norc", "-c", script], {
    cwd: project,
    env: place.env,
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 20_000,
  });
  const made = ["", "sub", "sub/deep", "home"].flatMap((folder) =>
    readdirSync(join(project, folder))
      .filter((name) => name.startsWith("o"))
      .map((name) => join(project, folder, name)),
  );
  for (const path of made) rmSync(path);
  const calls = readFileSync(log, "utf8").split("\u001e").slice(0, -1);
  return { made, calls: calls.map((call) => call.split("\u001f")) };
}

/** A word that is known only at run time stands for any number of words. */
function fits({ words, unknown = [] }, argv, at = 0) {
  if (at === words.length) return argv.length === 0;
  if (!unknown.includes(at)) return argv[0] === words[at] && fits({ words, unknown }, argv.slice(1), at + 1);
  return [...argv, ""].some((_, taken) => fits({ words, unknown }, argv.slice(taken), at + 1));
}

function surprises(effects, { calls, made }) {
  const commands = effects.filter(({ kind }) => kind === "invoke").map(({ command }) => command);
  const hasUnreadPath = effects.some(({ kind, why }) => kind === "run" && /run time|exported|named at/.test(why ?? ""));
  const opens = (access, path) =>
    hasUnreadPath || effects.some((effect) => effect.kind === access && effect.path === path);
  const isPredicted = (argv) =>
    argv[0] === "peek"
      ? !argv[1]?.startsWith(project) || opens("read", argv[1])
      : commands.some((command) => fits(command, argv));
  return [
    ...calls.filter((argv) => !isPredicted(argv)),
    ...made.filter((path) => !opens("write", path)).map((path) => basename(path)),
  ];
}

test("bash runs no command and opens no file that analysis did not predict or mark as unread", () => {
  const tally = { unread: 0, calls: 0, exact: 0 };
  const agrees = (script) => {
    const { effects } = analyse(script, place);
    if (effects.some(({ kind }) => kind === "unknown" || kind === "forbidden")) {
      tally.unread++;
      return;
    }
    const seen = observe(script);
    const exact = effects.filter(({ kind, command }) => kind === "invoke" && !command.unknown);
    tally.calls += seen.calls.length;
    tally.exact += seen.calls.filter((argv) => exact.some(({ command }) => fits(command, argv))).length;
    expect(surprises(effects, seen)).toEqual([]);
  };
  fc.assert(fc.property(scripts, agrees), { numRuns: COUNT, seed: SEED });
  if (process.env.SHELL_SCRIPTS) console.log(tally);

  // Calling everything unread, or every word unknown, would agree with bash too.
  expect(tally.unread / COUNT).toBeLessThan(0.25);
  expect(tally.exact / tally.calls).toBeGreaterThan(0.5);
}, 3_600_000);

test("a command or a file that was not predicted is noticed", () => {
  const { effects } = analyse("yep a > o1.o; peek < a.txt", place);
  expect(surprises(effects, observe("yep b > o2.o; peek < b.txt"))).toEqual([
    ["yep", "b"],
    ["peek", join(project, "b.txt")],
    "o2.o",
  ]);
});
