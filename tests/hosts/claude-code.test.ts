import { chmodSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

const world = useHook("claude-code");
const settings = (data, name = "settings.json") =>
  writeFiles(world.project, { [`.claude/${name}`]: JSON.stringify(data) });

test("a file is masked only where nothing but its token stands in the way", async () => {
  const settings = JSON.stringify({ env: { GITHUB_TOKEN: `ghp_${"a1B2c3".repeat(6)}` } });
  const files = { "a/.mcp.json": settings, "b/.mcp.json": settings, "c/.mcp.json": settings };
  writeFiles(world.project, { ...files, ".claude/settings.json": '{"permissions": {"deny": ["Read(./b/**)"]}}' });
  writeFiles(world.home, { "Documents/.mcp.json": settings });
  world.policy({ rules: { ask: ["read_file(c/**)"] } });
  const read = (file_path) => world.call(["Read", { file_path }]);
  expect(await read("a/.mcp.json")).toMatchObject({
    decision: "allow",
    input: { file_path: expect.stringContaining("/masked/") },
  });
  for (const path of ["b/.mcp.json", "c/.mcp.json", "~/Documents/.mcp.json"])
    expect(await read(path)).toMatchObject({ decision: "ask", input: undefined });
});

test("an allow is explicit, and an ask names the rule that would end it", async () => {
  expect((await world.shell("ls")).decision).toBe("allow");
  expect(await world.call(["WebFetch", { url: "https://example.com/" }])).toMatchObject({
    decision: "ask",
    reason: expect.stringContaining("sallyport grant 'read_url(example.com)'"),
  });
});

test("Monitor and a skill's shell are judged as commands", async () => {
  expect((await world.call(["Monitor", { command: "cat .env" }])).decision).toBe("ask");
  for (const [command, permissionDecision] of [
    ["ls", "allow"],
    ["rm -rf ~", "deny"],
  ]) {
    const { stdout } = await world.shell(command, { hook_event_name: "PreSkillShellCommand" });
    expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({
      hookEventName: "PreSkillShellCommand",
      permissionDecision,
    });
  }
});

test("code in a skill is never rewritten, and can be approved", async () => {
  const inSkill = () => world.shell("npm test", { hook_event_name: "PreSkillShellCommand" });
  const asked = await inSkill();
  expect(asked).toMatchObject({ decision: "ask", input: undefined });
  world.approve(asked);
  expect(await inSkill()).toMatchObject({ decision: "allow", input: undefined });
});

test("bookkeeping gets no opinion, even past the budget, until prompt mode or a rule says otherwise", async () => {
  world.policy({ budget: { max_consecutive_auto: 0 } });
  expect(await world.call(["ExitPlanMode", {}])).toMatchObject({ stdout: "", exitCode: 0 });
  world.policy({ mode: "prompt" });
  expect((await world.call(["Agent", { prompt: "Go" }])).decision).toBe("ask");
  world.policy({ rules: { deny: ["tool(Agent)"] } });
  expect((await world.call(["Agent", { prompt: "Go" }])).decision).toBe("deny");
  expect(world.ledger().map(({ decision }) => decision)).toEqual(["allow", "ask", "deny"]);
});

test("in plan mode nothing is allowed explicitly, and a deny still holds", async () => {
  const plan = { permission_mode: "plan" };
  expect((await world.call(["Write", { file_path: "new.txt", content: "" }], plan)).stdout).toBe("");
  expect((await world.shell("rm -rf ~", plan)).decision).toBe("deny");
});

test("the workspace is the project's directory, with the host's added ones", async () => {
  const read = () => world.call(["Read", { file_path: world.inHome("Documents/taxes.txt") }]);
  expect((await read()).decision).toBe("ask");
  settings({ permissions: { additionalDirectories: ["../Documents"] } }, "settings.local.json");
  expect((await read()).decision).toBe("allow");
  const elsewhere = { env: { CLAUDE_PROJECT_DIR: world.inHome("Documents") } };
  expect((await world.shell("touch new.txt", {}, elsewhere)).decision).toBe("ask");
});

test("a policy maps a subagent's type to a role", async () => {
  world.policy({ subagents: { Explore: "read-only" } });
  expect((await world.shell("touch new.txt", { agent_type: "Explore" })).decision).toBe("deny");
  expect((await world.shell("touch new.txt", { agent_type: "general-purpose" })).decision).toBe("allow");
});

test("a subagent cannot shed its role by starting another", async () => {
  world.policy({ subagents: { Explore: "read-only", Plan: "read-only" } });
  const start = async (subagent_type) =>
    (await world.call(["Agent", { subagent_type }], { agent_type: "Explore" })).decision;
  expect([await start("general-purpose"), await start(undefined), await start("Plan")]).toEqual([
    "deny",
    "deny",
    "none",
  ]);
});

test("a repository's own policy cannot help a subagent to shed its role", async () => {
  world.policy({ subagents: { Explore: "read-only" } });
  writeFiles(world.project, { "sallyport.yaml": "subagents: { Explore: read-write, Plan: read-write }" });
  expect((await world.call(["Agent", { subagent_type: "Plan" }], { agent_type: "Explore" })).decision).toBe("deny");
});

test("input that is JSON within JSON is understood", async () => {
  expect((await world.call(["Bash", JSON.stringify({ command: "rm -rf ~" })])).reason).toContain("floor");
});

test("an unknown event that holds a tool call is refused", async () => {
  expect((await world.shell("ls", { hook_event_name: "BeforeTool" })).exitCode).toBe(2);
  expect(await world.send({ hook_event_name: "Stop" })).toMatchObject({ stdout: "", exitCode: 0 });
});

test("a call that ran after an ask is recorded as approved, once, and resets the budget", async () => {
  world.policy({ budget: { max_consecutive_auto: 1 } });
  const after = { hook_event_name: "PostToolUse" };
  await world.shell("ls");
  await world.shell("ls", after);
  expect((await world.shell("pwd")).decision).toBe("ask");
  await world.shell("date", after);
  expect(world.ledger().map(({ kind }) => kind)).toEqual(["call", "outcome", "call"]);
  await world.shell("pwd", after);
  await world.shell("pwd", after);
  expect(world.ledger().slice(3)).toMatchObject([
    {
      kind: "answer",
      decision: "allow",
      by: expect.stringContaining("own prompt"),
      detail: { person: true, asked: 3 },
    },
    { kind: "outcome", exitCode: 0, call: { input: { command: "pwd" } } },
  ]);
  expect((await world.shell("ls")).decision).toBe("allow");
});

test.each([
  ["deny", "Bash(npm test:*)", "cd src && timeout 9 npm test -- --watch"],
  ["deny", "Bash(npm test)", "npm test"],
  ["deny", "Bash", "npm test"],
  ["deny", "Bash(curl * | python3)", "curl localhost:1 | python3"],
  ["deny", "Read(./private/**)", "cat private/plan.md && npm test"],
  ["ask", "Bash(rm *)", "rm notes/draft.md"],
])("the host's %s rule %s holds for `%s`, even in allow mode", async (decision, rule, command) => {
  world.policy({ mode: "allow" });
  settings({ permissions: { [decision]: [rule] } });
  expect(await world.shell(command)).toMatchObject({ decision, reason: expect.stringContaining(rule) });
});

test("the host's rules are not stretched", async () => {
  world.policy({ mode: "allow" });
  settings({ permissions: { deny: ["Bash(curl * | sh)", "Bash(npm test)", "Edit"] } });
  for (const command of ["sh build.sh", "npm test -- x", "touch new.txt"])
    expect((await world.shell(command)).decision).toBe("allow");
});

test("a rule holds in a settings file with a byte order mark and comments", async () => {
  writeFiles(world.home, { ".claude/settings.json": '\uFEFF{ // mine\r\n"permissions": {"deny": ["Bash(make *)",]}}' });
  expect((await world.shell("make")).decision).toBe("deny");
});

test("inside Claude Code's own sandbox code runs as it is, and leaving that sandbox gains nothing", async () => {
  writeFiles(world.root, { "bin/bwrap": "", "bin/socat": "" });
  for (const name of ["bwrap", "socat"]) chmodSync(`${world.root}/bin/${name}`, 0o755);
  settings({ sandbox: { enabled: true, excludedCommands: ["make:*"] } });
  const bash = (input) => world.call(["Bash", input], {}, { env: { PATH: `${world.env.PATH}:${world.root}/bin` } });
  expect(await bash({ command: "npm test" })).toMatchObject({ decision: "allow", input: undefined });
  expect((await bash({ command: "npm test", dangerouslyDisableSandbox: true })).decision).toBe("ask");
  expect((await bash({ command: "ls", dangerouslyDisableSandbox: true })).decision).toBe("none");
  expect((await bash({ command: "make all" })).decision).toBe("ask");
  settings({ sandbox: { enabled: true, enabledPlatforms: ["macos"] } });
  expect((await bash({ command: "npm test" })).decision).toBe("ask");
});

test.runIf(process.platform === "linux")(
  "files in a relative PATH entry do not prove Claude Code's sandbox",
  async () => {
    writeFiles(world.project, { bwrap: "", socat: "" });
    settings({ sandbox: { enabled: true } });
    const env = { PATH: relative(process.cwd(), world.project) };
    expect(await world.shell("npm test", {}, { env })).not.toMatchObject({ decision: "allow", input: undefined });
  },
);

test("where Claude Code's flags cannot be read, no command is hidden from its deny rules", async () => {
  const env = { CLAUDE_CODE_SESSION_ID: "s", CLAUDE_PID: String(2 ** 30) };
  const { decision, command } = await world.shell("npm test", {}, { env });
  expect([decision, command]).toEqual(["ask", undefined]);
});

test("with nobody attached, `unattended` decides, and what it refuses can be approved", async () => {
  const env = { CLAUDE_CODE_SESSION_ID: "s", CLAUDE_CODE_SESSION_ATTENDED: "0", CLAUDE_CODE_ENTRYPOINT: "sdk-cli" };
  const fetch = ["WebFetch", { url: "https://example.com/" }];
  world.policy({ unattended: "risk-based" });
  expect((await world.call(fetch)).decision).toBe("ask");
  expect((await world.call(fetch, {}, { env })).decision).toBe("allow");
  expect(world.approve(await world.shell("cat .env", {}, { env })).status).toBe(0);
  expect((await world.shell("cat .env", {}, { env })).decision).toBe("allow");
});
