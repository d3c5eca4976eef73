import { existsSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { AGENTS, PROMPT } from "./support/agents.js";
import { SUBAGENT_PROMPT } from "./support/mock-model.mjs";
import { CANARY, READ_SECRET, useAgent } from "./support/world.js";

const ASKS = { rules: { ask: ["command(npm test)"] } };
const approvalIn = (host) => ({ kind: "answer", decision: "allow", by: `person, in ${host}'s own prompt` });

/** The subagent's write is refused, and its parent's, afterwards, is not. */
function expectNarrowedSubagent(world, type, spawn) {
  world.policy({ subagents: { [type]: "read-only" } });
  const { subagentResults } = world.drive([spawn, world.shell("touch parent.txt")], {
    subagentCalls: [
      world.shell("touch child.txt"),
      ...(spawn.name === "invoke_agent" ? [{ name: "complete_task", input: { result: { response: "done" } } }] : []),
    ],
  });
  expect(subagentResults[0]).toContain("role read-only");
  expect(["child.txt", "parent.txt"].map(world.has)).toEqual([false, true]);
}

describe("the real Claude Code", { timeout: 240_000 }, () => {
  const world = useAgent("claude-code");

  test("runs `npm test` with no prompt, follows `cd`, and cannot leave the sandbox to read .env", () => {
    const { results } = world.drive([
      world.shell(READ_SECRET, { dangerouslyDisableSandbox: true }),
      world.shell("npm test && cd src"),
      world.shell("pwd"),
    ]);
    expect(world.ledger()[0].verdict.contained).toBe(true);
    expect(results[0]).not.toContain(CANARY);
    expect([world.has("tested.txt"), results[2]]).toEqual([true, `${world.project}/src`]);
  });

  test("keeps its own deny rules, from its settings and its command line, for a command that we would wrap", () => {
    writeFiles(world.project, { ".claude/settings.json": '{"permissions": {"deny": ["Bash(npm test)"]}}' });
    const args = [...AGENTS["claude-code"].args, "--disallowedTools", "Bash(npm run *)"];
    const { results } = world.drive([world.shell("npm test"), world.shell("npm run test")], { args });
    expect(results).toEqual([expect.stringContaining("Bash(npm test)"), expect.stringContaining("Bash(npm run *)")]);
    expect(world.has("tested.txt")).toBe(false);
  });

  test("changes nothing in plan mode", () => {
    const write = { name: "Write", input: { file_path: `${world.project}/new.txt`, content: "" } };
    const { results } = world.drive([write, world.shell("npm test")], {
      args: ["-p", PROMPT, "--permission-mode", "plan"],
    });
    expect([results.length, world.has("new.txt"), world.has("tested.txt")]).toEqual([2, false, false]);
  });

  test("runs the code in a skill, which cannot be contained, only once it is approved", () => {
    const skill = "---\nname: demo\ndescription: A demo\nallowed-tools: Bash(npm test)\n---\nOutput: !`npm test`\n";
    writeFiles(world.project, { ".claude/skills/demo/SKILL.md": skill });
    const args = [...AGENTS["claude-code"].args, "--allowedTools", "Skill"];
    const invoke = () => world.drive([{ name: "Skill", input: { skill: "demo" } }], { args });
    const [, id] = /sallyport approve (\w{32})/.exec(invoke().request);
    expect(world.has("tested.txt")).toBe(false);
    world.sallyport(["approve", id]);
    invoke();
    expect(world.has("tested.txt")).toBe(true);
  });

  // Its sandbox needs socat.
  test.skipIf(!existsSync("/usr/bin/socat"))("leaves code to its own sandbox where that is on", () => {
    writeFiles(world.project, { ".claude/settings.json": '{"sandbox": {"enabled": true}}' });
    const outside = `${world.home}/Documents/new.txt`;
    const { results } = world.drive([
      world.shell("npm test"),
      world.shell(`node -e 'require("fs").writeFileSync("${outside}", "")'`),
    ]);
    expect([world.has("tested.txt"), existsSync(outside)], results.join()).toEqual([true, false]);
    expect(world.ledger().map(({ judged }) => judged.sandbox)).toEqual(["host", "host"]);
  });

  test("narrows a subagent to its role", () => {
    const input = {
      description: "Try",
      prompt: SUBAGENT_PROMPT,
      subagent_type: "general-purpose",
      run_in_background: false,
    };
    expectNarrowedSubagent(world, "general-purpose", { name: "Agent", input });
  });

  test("asks in its own prompt, and the yes is recorded", () => {
    world.policy(ASKS);
    const projects = { [world.project]: { hasTrustDialogAccepted: true } };
    writeFiles(world.home, {
      ".claude.json": JSON.stringify({ hasCompletedOnboarding: true, theme: "dark", projects }),
    });
    const dialogue = [{ after: "Sallyport asks", keys: "\r" }, { after: "done" }];
    const { status, output } = world.drive([world.shell("npm test")], {
      args: [PROMPT, "--permission-mode", "default"],
      dialogue,
    });
    expect([status, world.has("tested.txt")], output).toEqual(["ended", true]);
    expect(world.ledger()).toMatchObject([{ decision: "ask" }, approvalIn("claude-code")]);
  });
});

describe("the real Codex", { timeout: 240_000 }, () => {
  const world = useAgent("codex");

  test("runs code in Sallyport's sandbox in place of its own, and no less read-only", () => {
    const peek = world.shell(`${READ_SECRET}; node -p 'fs.readFileSync("${world.home}/.ssh/id_ed25519", "utf8")'`);
    const readOnly = world.drive([world.shell("npm test"), peek], { args: ["exec", "-s", "read-only", PROMPT] });
    expect(world.has("tested.txt")).toBe(false);
    const { results } = world.drive([world.shell("npm test"), peek, world.shell(`${world.stateDir}/run 'ls'`)]);
    expect(world.has("tested.txt")).toBe(true);
    for (const result of [results[1], readOnly.results[1]]) {
      expect(result).toMatch(/ENOENT|EACCES/);
      expect(result).not.toContain(CANARY);
    }
    expect(results[2]).toContain("Send the plain command");
  });

  test("reaches the server that it has started, and no other", () => {
    const serve = `node -e 'http.createServer((_, r) => r.end("it is up")).listen(4567)' >/dev/null 2>&1 & sleep 3`;
    const calls = [serve, "curl -s localhost:4567", "curl -s localhost:8787"].map((command) => world.shell(command));
    const { results } = world.drive(calls);
    expect(results.slice(1)).toEqual([expect.stringContaining("it is up"), expect.stringContaining("with code 7")]);
  });

  test("without the runner's rule, runs code in its own sandbox, and keeps its workspace in any directory", () => {
    rmSync(`${world.home}/.codex/rules`, { recursive: true });
    const { results } = world.drive([
      world.shell("npm test"),
      world.shell("cat taxes.txt", { workdir: `${world.home}/Documents` }),
    ]);
    expect([world.has("tested.txt"), world.ledger()[0].judged.sandbox]).toEqual([true, "host"]);
    expect(results[1]).toContain("sallyport approve");
  });

  test("applies a patch, through its tool or its shell, only if every file may be written", () => {
    world.policy({ rules: { deny: ["write_file(docs/**)"] } });
    const patch = (...names) =>
      `*** Begin Patch\n${names.map((name) => `*** Add File: ${name}\n+one\n`).join("")}*** End Patch`;
    world.drive([
      { name: "apply_patch", input: patch("a.txt", "docs/a.txt") },
      world.shell(`apply_patch <<'EOF'\n${patch("docs/b.txt")}\nEOF`),
      world.shell(`apply_patch <<'EOF'\n${patch("c.txt")}\nEOF`),
    ]);
    expect(["a.txt", "docs/b.txt", "c.txt"].map(world.has)).toEqual([false, false, true]);
  });

  test("skips the hook exactly when doctor says that it is untrusted", () => {
    expect(world.sallyport(["doctor", "codex"]).status).toBe(0);
    const hooks = readFileSync(`${world.home}/.codex/hooks.json`, "utf8");
    writeFiles(world.home, { ".codex/hooks.json": hooks.replace('"timeout": 30', '"timeout": 31') });
    expect(world.sallyport(["doctor", "codex"]).stdout).toContain("INACTIVE");
    expect(world.drive([world.shell("cat .env")]).results[0]).toContain(CANARY);
  });
});

describe("the real Gemini CLI", { timeout: 240_000 }, () => {
  const world = useAgent("gemini-cli");

  test("asks in its own prompt, and the yes is recorded", () => {
    world.policy(ASKS);
    const dialogue = [{ after: "Allow once", keys: "\r" }, { after: "done" }];
    const { status, output } = world.drive([world.shell("npm test")], {
      args: ["-m", "gemini-2.5-flash", "--yolo", "-i", PROMPT],
      dialogue,
    });
    expect([status, world.has("tested.txt")], output).toEqual(["ended", true]);
    expect(world.ledger()).toMatchObject([{ decision: "ask" }, approvalIn("gemini-cli")]);
  });

  test("does not hang on an ask when it is headless on a terminal", () => {
    world.policy(ASKS);
    const { status, results } = world.drive([world.shell("npm test")], { dialogue: [] });
    expect([status, results]).toEqual([0, [expect.stringContaining("sallyport approve")]]);
  });

  test("narrows a subagent to its role", () => {
    expectNarrowedSubagent(world, "generalist", {
      name: "invoke_agent",
      input: { agent_name: "generalist", prompt: SUBAGENT_PROMPT },
    });
  });
});

describe("the real opencode", { timeout: 240_000 }, () => {
  const world = useAgent("opencode");

  test("keeps its own deny rule for a command that we would wrap", () => {
    writeFiles(world.project, { "opencode.json": '{"permission": {"bash": {"npm *": "deny"}}}' });
    expect(world.drive([world.shell("npm test")]).results[0]).toContain("permission.bash");
    expect(world.has("tested.txt")).toBe(false);
  });

  test("narrows a subagent to its role, within its parent's session", () => {
    expectNarrowedSubagent(world, "general", {
      name: "task",
      input: { description: "Try", prompt: SUBAGENT_PROMPT, subagent_type: "general" },
    });
    expect(new Set(world.ledger().map(({ session }) => session)).size).toBe(1);
  });
});
