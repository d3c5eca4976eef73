import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { FILES, STUBS, scripts } from "./generator.js";
import { analyse } from "./support.js";

// The long mode: SHELL_SCRIPTS=20000 SHELL_SEED=7 npx vitest run tests/shell/differential.test.ts
const COUNT = Number(process.env.SHELL_SCRIPTS ?? 200);
/** The path of a zsh, to run the scripts in place of bash. */
const ZSH = process.env.SHELL_ZSH;
const BATCH_SIZE = 100;
const SEED = Number(process.env.SHELL_SEED ?? 1);

const root = realpathSync(mkdtempSync(join(tmpdir(), "sallyport-bash-")));
const project = join(root, "work");
const log = join(root, "log");
const place = {
  project,
  home: join(project, "home"),
  env: { PATH: join(root, "bin"), HOME: join(project, "home"), LC_ALL: "C" },
};
const [BASH, RM] = execFileSync("sh", ["-c", "command -v bash; command -v rm"], { encoding: "utf8" }).split("\n");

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

// One bash starts all the others, which is far quicker than Node doing so. Reading a script's output to its end
// also waits for whatever it left running.
const DRIVER = `
shopt -s nullglob
while IFS= read -rd '' script; do
  output=$("$3" "$4" -c "$script" < /dev/null 2>&1)
  made=("$PWD"/{,sub/,sub/deep/,home/}o*)
  (( \${#made[@]} )) && printf 'made\\037%s\\036' "\${made[@]}" >> "$1" && "$2" -f "\${made[@]}"
  printf '\\035' >> "$1"
done`;

/** Runs scripts, and gives for each the stubs' arguments and the files that it made. */
function observe(batch) {
  writeFileSync(log, "");
  const input = batch.map((script) => `${script}\0`).join("");
  spawnSync(BASH, ["--norc", "-c", DRIVER, "driver", log, RM, ...(ZSH ? [ZSH, "-f"] : [BASH, "--norc"])], {
    cwd: project,
    env: place.env,
    input,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // With an empty IFS, bash 5.2 leaks its own quoting mark into some words.
  const reports = readFileSync(log, "utf8").replaceAll("\u0001", "").split("\u001d").slice(0, -1);
  expect(reports).toHaveLength(batch.length);
  return reports.map((report) => {
    const records = report
      .split("\u001e")
      .slice(0, -1)
      .map((record) => record.replace(/\/proc\/self\/fd\/\d+/, "/dev/fd/63").split("\u001f"));
    return {
      made: records.filter(([name]) => name === "made").map(([, path]) => path),
      calls: records.filter(([name]) => name !== "made"),
    };
  });
}

/** A word that is known only at run time stands for any number of words. */
function fits({ words, unknown = [] }, argv, at = 0) {
  if (at === words.length) return argv.length === 0;
  // A glob is given every file or folder that the script may have made by then.
  if (/\.o$|^missing\/?$/.test(words[at]) && fits({ words, unknown }, argv, at + 1)) return true;
  if (!unknown.includes(at)) return argv[0] === words[at] && fits({ words, unknown }, argv.slice(1), at + 1);
  return [...argv, ""].some((_, taken) => fits({ words, unknown }, argv.slice(taken), at + 1));
}

function surprises(effects, { calls, made }) {
  const commands = effects.filter(({ kind }) => kind === "invoke").map(({ command }) => command);
  const hasUnreadPath = effects.some(({ kind, why }) => kind === "run" && /run time|exported|named at/.test(why ?? ""));
  const opens = (access, path) =>
    hasUnreadPath || effects.some((effect) => effect.kind === access && effect.path === path);
  const hasUnreadScript = hasUnreadPath && effects.some(({ why }) => why?.startsWith("runs the script"));
  const isPredicted = (argv) =>
    argv[0] === "peek"
      ? !argv[1]?.startsWith(project) || opens("read", argv[1])
      : hasUnreadScript || commands.some((command) => fits(command, argv));
  return [
    ...calls.filter((argv) => !isPredicted(argv)),
    ...made.filter((path) => !opens("write", path)).map((path) => basename(path)),
  ];
}

test("bash runs no command and opens no file that analysis did not predict or mark as unread", () => {
  const tally = { compared: 0, unread: 0, calls: 0, exact: 0 };

  for (let batch = 0; tally.compared < COUNT; batch++) {
    const analysed = fc
      .sample(scripts, { numRuns: BATCH_SIZE, seed: SEED * 100_000 + batch })
      .map((script) => ({ script, effects: analyse(script, { ...place, env: { ...place.env, SHELL: ZSH } }).effects }))
      .filter(({ effects }) => !effects.some(({ kind }) => kind === "unknown" || kind === "forbidden"))
      // What zsh's `echo` writes into a script is only guessed, which is why a script file is always `run`.
      .filter(({ script }) => !(ZSH && script.includes("os.o")));
    tally.compared += analysed.length;
    tally.unread += BATCH_SIZE - analysed.length;
    // Calling everything unread would agree with bash too, as would calling every word unknown.
    expect(tally.unread).toBeLessThan(tally.compared / 3);

    const disagreements = [];
    for (const [index, seen] of observe(analysed.map(({ script }) => script)).entries()) {
      const { script, effects } = analysed[index];
      const exact = effects.filter(({ kind, command }) => kind === "invoke" && !command.unknown);
      const missed = surprises(effects, seen);
      tally.calls += seen.calls.length;
      tally.exact += seen.calls.filter((argv) => exact.some(({ command }) => fits(command, argv))).length;
      if (missed.length > 0) disagreements.push({ script, missed });
    }
    expect(disagreements).toEqual([]);
    if (batch % 10 === 9) console.log(JSON.stringify(tally));
  }
  expect(tally.exact / tally.calls).toBeGreaterThan(0.5);
}, 7_200_000);

test("a command or a file that was not predicted is noticed", () => {
  const { effects } = analyse("yep a > o1.o; peek < a.txt", place);
  const [seen] = observe(["yep b > o2.o; peek < b.txt"]);
  expect(surprises(effects, seen)).toEqual([["yep", "b"], ["peek", join(project, "b.txt")], "o2.o"]);
});
