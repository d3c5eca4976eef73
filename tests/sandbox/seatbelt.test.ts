// There is no Mac here. The macOS back end runs with a `sandbox-exec` that records its profile and confines nothing,
// so every command below touches only the scratch directory.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { locateSite } from "../../src/analysis/site.js";
import { CappedOutput } from "../../src/sandbox/capped-output.js";
import { seatbeltSubject } from "../../src/sandbox/macos/probe.js";
import { seatbeltOn } from "../../src/sandbox/macos/seatbelt.js";
import { MACOS } from "../../src/sandbox/macos/system.js";
import { MaskedOutputs } from "../../src/sandbox/outputs.js";
import { thisProcess } from "../../src/sandbox/parent.js";
import { prove } from "../../src/sandbox/probes.js";
import { maskedFor } from "../../src/sandbox/secrets/known.js";
import { CANARY, makeScratch, writeFiles } from "../support/scratch.js";
import { allows, wordsOf } from "./sbpl.js";
import { termsOf } from "./terms.js";

const { root, home, project, stateDir, env, remove } = makeScratch();
afterAll(remove);
const temp = `${root}/temp`;
mkdirSync(temp);
mkdirSync(stateDir);
writeFiles(home, {
  ".config/git/ignore": "*.mine\n",
  ".ssh/config": "Host example\n",
  "Library/Caches/ms-playwright/chromium/chrome": "",
  'project/odd "name\\ (1)/.env': `KEY=${CANARY}\n`,
});
const site = { ...locateSite(project, env, stateDir), tempDirs: [temp], platform: "darwin" };

function program(name, ...lines) {
  writeFileSync(`${root}/${name}`, ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o755 });
  return `${root}/${name}`;
}

const system = {
  ...MACOS,
  ps: `${import.meta.dirname}/../support/mac/ps`,
  sandboxExec: program("sandbox-exec", `/bin/cp "$2" ${root}/recorded.sb; shift 2; exec "$@"`),
  // A Mac's format, with a database, an agent's socket, and whatever listens on this machine's loopback.
  netstat: program(
    "netstat",
    "echo 'tcp46      0      0  *.5432                 *.*                    LISTEN     '",
    "echo 'tcp4       0      0  10.0.0.2.4000          10.0.0.1.443           ESTABLISHED'",
    `echo '3c34f15613c38a3f stream      0      0 3c34f15613c303ff        0        0        0 ${temp}/launchd 1/Listeners'`,
    'while read -r _ at _ state _; do [ "$state" != 0A ] || printf "tcp4 0 0 127.0.0.1.%d *.* LISTEN\\n" "0x${at#*:}"; done </proc/net/tcp',
  ),
};

const approved = (kind, path) => ({ effect: { kind, how: "write", path }, decision: "ask" });

async function run(script, { policy, findings = [], variables, on = system, ...rest } = {}) {
  const code = { effect: { kind: "run", command: { words: ["npm", "test"], stem: 2 } }, decision: "allow" };
  const terms = termsOf(site, policy, [code, ...findings]);
  const order = { ...terms, entry: "", script, cwd: project, confinement: { kind: "whole" }, ...rest };
  const output = { stdout: new CappedOutput(), stderr: new CappedOutput() };
  const streams = new MaskedOutputs(() => maskedFor(order, env), thisProcess, output);
  const running = await seatbeltOn(on)(order, {
    env: { ...env, ...variables },
    parent: thisProcess,
    streams,
    followsDirectory: true,
  });
  const ending = await running.ending;
  const profile = readFileSync(`${root}/recorded.sb`, "utf8");
  const may = (operation) => (name) =>
    allows(profile, operation, name.replace(/^~/, home).replace(/^(?!\/)/, `${project}/`));
  return {
    ...ending,
    profile,
    stdout: output.stdout.toString(),
    rules: ending.withheld.flatMap(({ rules }) => rules),
    reads: may("file-read-data"),
    writes: may("file-write-data"),
    creates: may("file-write-create"),
    removes: may("file-write-unlink"),
    reaches: (address) => allows(profile, "network-outbound", address),
  };
}

/** Expects `test` to hold for the first names, and for none of the second. */
const parts = (test, yes, no) => expect([...yes, ...no].filter(test)).toEqual(yes);

describe.runIf(process.platform === "linux")("the macOS back end", () => {
  let usual: Awaited<ReturnType<typeof run>>;
  beforeAll(async () => {
    const policy = { deny: ["read_file(private/**)", "write_file(migrations/**)"] };
    const unsaved = [{ path: `${project}/data`, why: "size" }];
    usual = await run('echo "$HTTP_PROXY"; cd src; exit 3', { policy, unsaved });
  });

  test("gives the command's output, status and directory, and leaves nothing behind", () => {
    expect(usual).toMatchObject({ exitCode: 3, directory: `${project}/src`, notes: [] });
    expect(readdirSync(`${stateDir}/sandbox/runs`)).toEqual([]);
  });

  test("reads the system, caches and the workspace, less secrets, by any path", () => {
    parts(
      usual.reads,
      ["src/app.ts", ".git/HEAD", "/usr/bin/env", "/dev/null", "~/Library/Caches/ms-playwright/chromium/chrome"],
      [".env", 'odd "name\\ (1)/.env', "private/plan.md", "~/.ssh/config", "~/Documents/taxes.txt", "/dev/ttys003"],
    );
    parts(
      usual.reads,
      [],
      [`/System/Volumes/Data${project}/.env`, `${stateDir}/sandbox/keys/authority.key`, "/dev/tty"],
    );
  });

  test("writes the workspace and temp, but not git, caches, protected files or what undo could not save", () => {
    parts(
      usual.writes,
      ["src/app.ts", `${temp}/a`, "/dev/null", "/private/var/tmp/sh-thd-1234"],
      [
        ".git/index",
        ".git/objects/aa/b",
        ".git/reftable/a",
        ".claude/settings.json",
        "data/rows.txt",
        "~/.npm/a",
        "~/a",
      ],
    );
    parts(
      usual.creates,
      ["node_modules/left/.vscode/settings.json", "node_modules/left/.idea", ".github/workflows/ci.yml"],
      [".codex", ".gemini", ".cursor", ".opencode", ".mcp.json", ".vscode/tasks.json", "migrations/1.sql"],
    );
  });

  test("no directory that holds a hidden file or another program's socket can be renamed", () => {
    parts(usual.removes, ["src", "dist"], [project, 'odd "name\\ (1)', ".git", `${temp}/launchd 1`]);
  });

  test("reaches its proxy and its own servers and sockets, and none that were there before", () => {
    const proxy = usual.stdout.trim().replace("http://127.0.0.1", "localhost");
    parts(
      usual.reaches,
      [proxy, "localhost:1", `${temp}/tsx-501/1.pipe`],
      [
        "localhost:5432",
        `localhost:${Number(proxy.split(":")[1]) ^ 1}`,
        "example.com:443",
        `${temp}/launchd 1/Listeners`,
        "/private/var/run/mDNSResponder",
      ],
    );
    expect(allows(usual.profile, "network-inbound", "10.0.0.2:3000")).toBe(false);
    const services = ["SecurityServer", "securityd.xpc", "coreservices.launchservicesd", "trustd.agent"];
    parts((name) => allows(usual.profile, "mach-lookup", `com.apple.${name}`), [], services);
  });

  test("what is approved or ruled opens, even inside what is hidden, and nothing beside it", async () => {
    const findings = [approved("read", `${home}/.ssh/config`), approved("write", `${home}/reports/out.txt`)];
    const policy = { allow: ["write_url(localhost:5432)", "write_file(~/.npm/**)"] };
    const startedByGit = { files: [`${project}/.git/COMMIT_EDITMSG`] };
    const { reads, writes, creates, reaches, profile } = await run(":", { findings, policy, startedByGit });
    parts(reads, ["~/.ssh/config"], ["~/.ssh/id_ed25519"]);
    parts(writes, ["~/reports/out.txt", "~/.npm/a", ".git/COMMIT_EDITMSG"], ["~/reports/other", ".git/HEAD"]);
    expect([creates(".git/COMMIT_EDITMSG"), reaches("localhost:5432")]).toEqual([false, true]);
    expect(allows(profile, "mach-lookup", "com.apple.trustd.agent")).toBe(false);
  });

  test("the system checks certificates only where code may meet a real one", async () => {
    const checks = async (rule) =>
      allows((await run(":", { policy: { allow: [rule] } })).profile, "mach-lookup", "com.apple.trustd.agent");
    expect([await checks("read_url(example.com)"), await checks("write_url(example.com)")]).toEqual([false, true]);
  });

  test("an env file that is saved later can be neither read nor renamed, and code may still make it", () => {
    const tests = [usual.reads, usual.removes, usual.creates, usual.writes];
    expect(tests.map((may) => may(".env.local"))).toEqual([false, false, true, true]);
  });

  test("read-only writes its own temp alone, and has no loopback", async () => {
    const { stdout, writes, reaches } = await run('printf %s "$TMPDIR"', { policy: { tier: "read-only" } });
    parts(writes, [`${stdout}/a`], ["src/app.ts", `${temp}/a`]);
    expect([reaches("localhost:1"), existsSync(stdout)]).toEqual([false, false]);
  });

  test("where netstat tells nothing, loopback is closed and the agent is told", async () => {
    const { reaches, withheld } = await run(":", { on: { ...system, netstat: "/bin/true" } });
    parts(reaches, [], ["localhost:1", `${temp}/a.sock`]);
    expect(withheld.map(({ what }) => what)).toContain("local ports and Unix sockets");
  });

  test("variables, and env files that Node reads, hold stand-ins; git has the user's settings", async () => {
    const script = `node -p 'fs.readFileSync(".env") + process.env.MY_TOKEN' >${temp}/seen; git config user.name; git check-ignore a.mine`;
    const { stdout, rules } = await run(script, { variables: { MY_TOKEN: `${CANARY}-0123456789` } });
    const seen = readFileSync(`${temp}/seen`, "utf8");
    expect(seen).toMatch(/^API_KEY=\S+\n.*\n\S{20,}\n$/s);
    expect(seen).not.toContain(CANARY);
    expect(stdout).toBe("Dev\na.mine\n");
    expect(rules).toContain("use_file(.env)");
  });

  test("Seatbelt's refusals become notes with the rule that is needed", async () => {
    const complaints = [
      `cat: ${home}/Documents/taxes.txt: Operation not permitted`,
      `fatal: Unable to create ${project}/.git/index.lock: Operation not permitted`,
      "Error: connect EPERM 127.0.0.1:5432",
    ];
    const { rules } = await run('echo "$SAID" >&2', { variables: { SAID: complaints.join("\n") } });
    expect(rules.sort()).toEqual([
      "read_file(~/Documents/taxes.txt)",
      "write_file(.git/HEAD)",
      "write_url(localhost:5432)",
    ]);
  });

  test("a protected file that appears further down is swept", async () => {
    const { notes } = await run("echo {} > docs/.mcp.json");
    expect(notes.join()).toContain("removed docs/.mcp.json");
    expect(existsSync(`${project}/docs/.mcp.json`)).toBe(false);
  });

  test("nothing that code could plant runs before the sandbox starts, or where it does not", async () => {
    const planted = program("planted", `echo >${temp}/ran`);
    const on = { ...system, sandboxExec: "/bin/false" };
    const { exitCode } = await run(planted, { on, variables: { BASH_ENV: planted } });
    expect([exitCode, existsSync(`${temp}/ran`)]).toEqual([1, false]);
  });

  test.runIf(existsSync("/usr/bin/zsh"))("a line that bash 3.2 cannot run goes to zsh", async () => {
    const shell = 'echo "${ZSH_NAME:-bash}"';
    expect(await run(`cd docs; ${shell} |& cat`)).toMatchObject({ stdout: "zsh\n", directory: `${project}/docs` });
    expect((await run(`${shell} | cat`)).stdout).toBe("bash\n");
  });

  test("the probes find a sandbox-exec that confines nothing, and their profile would hold", async () => {
    const { probes } = await prove(seatbeltSubject(system), stateDir);
    expect(probes).toEqual(expect.arrayContaining(["hidden-file", "loopback-listener", "hard-link", "rename"]));
    const profile = readFileSync(`${root}/recorded.sb`, "utf8");
    const [, work] = /"([^"]+\/work)"/.exec(profile);
    const names = ["plain", "hidden", "protected"].map((name) => `${work}/${name}`);
    expect(names.map((path) => allows(profile, "file-write-data", path))).toEqual([true, false, false]);
    expect(wordsOf(profile)).toEqual(wordsOf(usual.profile));
  });

  test("every operation and filter appears in a profile that is known to load", () => {
    const command = wrapCommandWithSandboxMacOS({
      command: ":",
      readConfig: { denyOnly: ["/a"] },
      writeConfig: { allowOnly: ["/b"], denyWithinAllow: [] },
      ...{ needsNetworkRestriction: true, allowLocalBinding: true, allowUnixSockets: ["/c"], allowPty: true },
      allowMachLookup: [],
    });
    const inRuntime = command
      .slice(command.indexOf("(version 1)"))
      .replaceAll('\\"', '"')
      .split(/[\s()]+/);
    const inCodex = [
      // openai/codex: seatbelt_base_policy.sbpl
      ...["extension", "mach-host*"],
      // openai/codex: the rules that it adds after that file
      ...["system-fcntl", "fcntl-command", "80", "110", "ioctl-command", "TIOCSTI"],
    ];
    // Apple's own blastdoor-messages profile
    const inMacos = ["file-clone"];
    const known = new Set([...inRuntime, ...inCodex, ...inMacos]);
    expect([...wordsOf(usual.profile)].filter((word) => !known.has(word))).toEqual([]);
  });
});
