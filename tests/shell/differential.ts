import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { FILES, STUBS, scripts, TRUSTED } from "./generator.js";
import { analyse } from "./support.js";

/** The path of a zsh, to run the scripts in place of bash. */
const ZSH = process.env.SHELL_ZSH;
const BATCH_SIZE = 100;

const root = realpathSync(mkdtempSync(join(tmpdir(), "sallyport-bash-")));
export const project = join(root, "work");
const log = join(root, "log");
const env = { HOME: join(project, "home"), LC_ALL: "C" };
const locate = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
const [BASH, RM] = ["bash", "rm"].map(locate);

/** Analysis trusts no program in temp, so it is told that the links below are the system's own directory. */
export const effectsOf = (script) =>
  analyse(script, { project, home: env.HOME, env: { ...env, PATH: "/usr/bin", SHELL: ZSH } }).effects;

const record = (words) =>
  `#!/bin/sh\nline=; ${words}\nfor word; do line="$line\u001f$word"; done\nprintf '%s\\036' "\${0##*/}$line" >> '${log}'\n`;
writeFiles(root, {
  "bin/yep": record(""),
  "bin/nope": `${record("")}exit 1\n`,
  "bin/say": `${record("")}echo "$@"\n`,
  "bin/peek": record('read -r first; set -- "$first"'),
});
for (const stub of STUBS) chmodSync(join(root, "bin", stub), 0o755);
for (const name of ["bash", ...TRUSTED]) symlinkSync(locate(name), join(root, "bin", name));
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
export function observe(batch) {
  writeFileSync(log, "");
  const input = batch.map((script) => `${script}\0`).join("");
  spawnSync(BASH, ["--norc", "-c", DRIVER, "driver", log, RM, ...(ZSH ? [ZSH, "-f"] : [BASH, "--norc"])], {
    cwd: project,
    env: { ...env, PATH: join(root, "bin") },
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

/**
 * Whether a path that analysis could not read may be this file. What it could read of the path must fit: all of it
 * where only the directory is unknown, or else its start. Scripts write only to names that end in `.o`.
 */
function mayBe(unread, access, path) {
  if (unread.endsWith(".o") !== (access === "write")) return false;
  const [start, rest] = unread.split(/(?=[$…(<`*])/);
  const name = basename(start);
  return rest === undefined ? basename(path) === name : /^(?:$|[$…(<`*])|\/$/.test(start) || path.includes(`/${name}`);
}

/** What bash did that analysis did not predict: `missed`, or `excused` by something that it marked as unread. */
export function surprises(effects, { calls, made }) {
  const commands = effects.filter(({ kind }) => kind === "invoke").map(({ command }) => command);
  const reasons = effects.filter(({ kind }) => kind === "run").map(({ why }) => why);
  const unreadPaths = reasons.flatMap((why) => /^the path (.*) is known only at run time$/s.exec(why)?.[1] ?? []);
  const hasUnreadScript = unreadPaths.some((path) => path.endsWith("os.o"));
  const reads = calls.filter(([name, line]) => name === "peek" && line.startsWith(project));
  const files = [...reads.map(([, path]) => ["read", path]), ...made.map((path) => ["write", path])].filter(
    ([access, path]) => !effects.some((effect) => effect.kind === access && effect.path === path),
  );
  const argvs = calls.filter((argv) => argv[0] !== "peek" && !commands.some((command) => fits(command, argv)));
  const missed = [
    ...(hasUnreadScript ? [] : argvs),
    ...files.filter(([access, path]) => !unreadPaths.some((unread) => mayBe(unread, access, path))),
  ];
  return { missed, excused: files.length + argvs.length - missed.length };
}

const isTrusted = ({ kind, command }) => kind === "invoke" && TRUSTED.includes(command.words[0]);

/** Compares at least `count` scripts. Calling everything unread would agree with bash too, so each such share has a cap. */
export function expectAgreement(count, seed) {
  const tally = { compared: 0, unread: 0, excused: 0, trusted: 0, calls: 0, exact: 0 };
  for (let batch = 0; tally.compared < count && tally.unread < count; batch++) {
    const analysed = fc
      .sample(scripts, { numRuns: BATCH_SIZE, seed: seed * 100_000 + batch })
      .map((script) => ({ script, effects: effectsOf(script) }))
      .filter(({ effects }) => !effects.some(({ kind }) => kind === "unknown" || kind === "forbidden"))
      // What zsh's `echo` writes into a script is only guessed, which is why a script file is always `run`.
      .filter(({ script }) => !(ZSH && script.includes("os.o")));
    tally.compared += analysed.length;
    tally.unread += BATCH_SIZE - analysed.length;

    const disagreements = observe(analysed.map(({ script }) => script)).flatMap((seen, index) => {
      const { script, effects } = analysed[index];
      const exact = effects.filter(({ kind, command }) => kind === "invoke" && !command.unknown);
      const { missed, excused } = surprises(effects, seen);
      tally.excused += Math.sign(excused);
      tally.trusted += Number(effects.some(isTrusted));
      tally.calls += seen.calls.length;
      tally.exact += seen.calls.filter((argv) => exact.some(({ command }) => fits(command, argv))).length;
      return missed.length > 0 ? [{ script, missed }] : [];
    });
    expect.soft(disagreements).toEqual([]);
  }
  expect(tally.unread).toBeLessThan(tally.compared / 3);
  expect(tally.exact / tally.calls).toBeGreaterThan(0.5);
  expect(tally.excused / tally.compared).toBeLessThan(0.04);
  expect(tally.trusted / tally.compared).toBeGreaterThan(0.2);
  return tally;
}
