import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { hostNamed } from "../../src/hosts/list.js";
import { installHook, trustHook } from "../../src/setup/install.js";
import { HOSTS, useHook } from "../hosts/harness.js";
import { copyInstall } from "../support/moved-install.js";
import { writeFiles } from "../support/scratch.js";

const world = useHook("claude-code");

function doctor(...hosts) {
  const { status, stdout } = world.sallyport(["doctor", "--json", ...hosts]);
  return { status, ...JSON.parse(stdout) };
}

const edit = (name, change) => writeFiles(world.home, { [name]: change(readFileSync(world.inHome(name), "utf8")) });
const inactive = (problem) => ({
  status: "INACTIVE",
  problems: expect.arrayContaining([
    { severity: "inactive", problem: expect.stringMatching(problem), fix: expect.stringMatching(/\w/) },
  ]),
});

test("every host is active after init, and INACTIVE once the install has moved", () => {
  const hosts = Object.keys(HOSTS);
  const copy = copyInstall(world);
  copy.sallyport(["init", "--trust", ...hosts]);
  const active = hosts.map((host) => ({ host, status: "active", untested: host === "cursor" }));
  expect(doctor()).toMatchObject({ status: 0, ok: true, hosts: active });
  expect(world.ledger()).toEqual([]);
  copy.move();
  expect(doctor()).toMatchObject({ status: 1, hosts: hosts.map(() => inactive(/moved/)) });
});

test("with no hook it says INACTIVE, loudly, with the fix", () => {
  const { status, stdout } = world.sallyport(["doctor", "claude-code"]);
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/Claude Code: INACTIVE[\s\S]*sallyport init claude-code/),
  ]);
});

const inProject = (files) => () => writeFiles(world.project, files);
const inUserEnv = (variable) => () =>
  edit(".claude/settings.json", (text) => JSON.stringify({ ...JSON.parse(text), env: { [variable]: "1" } }));

test.each([
  ["claude-code", /disableAllHooks/, inProject({ ".claude/settings.local.json": '{"disableAllHooks": true}' })],
  ["claude-code", /env\.CLAUDE_CODE_SIMPLE/, inUserEnv("CLAUDE_CODE_SIMPLE")],
  ["claude-code", /env\.CLAUDE_CODE_SAFE_MODE/, inUserEnv("CLAUDE_CODE_SAFE_MODE")],
  ["claude-code", /^CLAUDE_CODE_SIMPLE/, () => Object.assign(world.env, { CLAUDE_CODE_SIMPLE: "true" })],
  ["claude-code", /misses calls/, () => edit(".claude/settings.json", (text) => text.replace('"*"', '"Bash"'))],
  [
    "claude-code",
    /let a forbidden call through/,
    () => edit(".claude/settings.json", (text) => text.replace('"command": "', '"command": "exit 0; ')),
  ],
  ["claude-code", /trailing comma/, () => edit(".claude/settings.json", (text) => text.replace(/\}\s*$/, ",}"))],
  ["codex", /not been trusted/, () => rmSync(world.inHome(".codex/config.toml"))],
  ["codex", /changed since/, () => edit(".codex/hooks.json", (text) => text.replace('"timeout": 30', '"timeout": 31'))],
  ["codex", /hooks = false/, inProject({ ".codex/config.toml": "[features]\nhooks = false\n" })],
  ["gemini-cli", /hooksConfig\.enabled/, inProject({ ".gemini/settings.json": '{"hooksConfig": {"enabled": false}}' })],
  [
    "gemini-cli",
    /hooksConfig\.disabled/,
    inProject({ ".gemini/settings.json": '{"hooksConfig": {"disabled": ["sallyport"]}}' }),
  ],
  [
    "gemini-cli",
    /untrusted folder/,
    () => writeFiles(world.home, { ".gemini/trustedFolders.json": JSON.stringify({ [world.home]: "DO_NOT_TRUST" }) }),
  ],
  ["opencode", /does not load/, () => edit(".config/opencode/plugins/sallyport.js", (text) => `${text}{`)],
])("%s is INACTIVE for %s", async (host, problem, spoil) => {
  await installHook(hostNamed(host), world.env, { stateDir: world.stateDir, ask: "host" });
  await trustHook(hostNamed(host), world.env, world.stateDir);
  spoil();
  expect(doctor(host)).toMatchObject({ status: 1, ok: false, hosts: [inactive(problem)] });
});

test("a project's CLAUDE_CODE_SIMPLE is only a warning, and a variable that is off is nothing", () => {
  world.sallyport(["init", "claude-code"]);
  const env = { CLAUDE_CODE_SIMPLE: "1", CLAUDE_CODE_SAFE_MODE: "0" };
  writeFiles(world.project, { ".claude/settings.json": JSON.stringify({ env }) });
  const problems = [{ severity: "warning", problem: expect.stringContaining("CLAUDE_CODE_SIMPLE") }];
  expect(doctor("claude-code").hosts).toMatchObject([{ status: "active", problems }]);
});

test("it shows the layers, and in prompt mode every tool asks", () => {
  world.sallyport(["init", "claude-code"]);
  world.policy({ mode: "prompt" });
  writeFiles(world.project, { "sallyport.yaml": "rules: { deny: [read_url(example.com)] }\n" });
  const { status, policy, tools } = doctor("claude-code");
  expect([status, policy.layers.map(({ standing }) => standing)]).toEqual([0, ["trusted", "untrusted"]]);
  expect(tools.filter(({ outcome }) => outcome !== "asks")).toMatchObject([{ tool: "WebFetch", outcome: "denied" }]);
});

test("it names the rules that Codex's sandbox does not enforce", () => {
  world.sallyport(["init", "codex", "--trust"]);
  world.policy({ rules: { deny: ["read_file(private/**)"] } });
  expect(doctor("codex").hosts[0]).toMatchObject({ unenforced: [], problems: [] });
  writeFiles(world.project, { ".codex/config.toml": 'approval_policy = "untrusted"\n' });
  expect(doctor("codex").hosts[0].code).toContain("Codex's own sandbox");
  rmSync(`${world.project}/.codex`, { recursive: true });
  rmSync(world.inHome(".codex/rules"), { recursive: true });
  expect(doctor("codex").hosts[0].unenforced).toContain("read_file(private/**)");
});

test("a broken policy and a broken ledger each fail it", async () => {
  world.sallyport(["init", "claude-code"]);
  await world.shell("ls");
  writeFiles(world.stateDir, { "policy.yaml": "tier: root\n" });
  expect(doctor("claude-code")).toMatchObject({
    status: 1,
    policy: { ok: false },
    ledger: { ok: true },
    hosts: [{ status: "blocking" }],
  });
  world.policy({});
  rmSync(`${world.stateDir}/ledger.checkpoint`);
  expect(doctor("claude-code")).toMatchObject({ status: 1, policy: { ok: true }, ledger: { ok: false } });
});

test("from home it says that there is no workspace, and what to do", () => {
  const { stdout } = world.sallyport(["doctor"], { cwd: world.home });
  expect(stdout).toMatch(/^Workspace: none\n.*never a workspace.*\n.*\n.*project's folder/);
  expect(stdout).not.toContain("in the workspace");
});

test("it names a session in this workspace that skips hooks by a flag", async () => {
  world.sallyport(["init", "claude-code"]);
  writeFiles(world.home, { "bin/claude": "process.stdin.resume()" });
  const session = spawn(process.execPath, [world.inHome("bin/claude"), "--bare"], { cwd: world.project });
  await once(session, "spawn");
  const [{ status, problems }] = doctor("claude-code").hosts;
  session.kill();
  expect([status, problems[0].problem]).toEqual([
    "INACTIVE",
    expect.stringContaining(`--bare (process ${session.pid})`),
  ]);
});
