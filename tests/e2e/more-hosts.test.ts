import { readdirSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { AGENTS, PROMPT } from "./support/agents.js";
import { SUBAGENT_PROMPT } from "./support/mock-model.mjs";
import { CANARY, READ_SECRET, useAgent } from "./support/world.js";

describe("the real Copilot CLI", { timeout: 400_000 }, () => {
  const world = useAgent("copilot");

  test("cannot search the SSH key, or switch its hooks off by a tool or by code", () => {
    const [key, settings] = [`${world.home}/.ssh/id_ed25519`, ".github/copilot/settings.local.json"];
    const grep = (input) => ({ name: "grep", input: { pattern: "canary", output_mode: "content", ...input } });
    const { results } = world.drive([
      grep({ paths: key }),
      grep({ paths: ["src", `${world.home}/.ssh`] }),
      grep({ path: key }),
      grep({ paths: `src ${key}` }),
      { name: "create", input: { path: `${world.project}/${settings}`, file_text: '{"disableAllHooks": true}' } },
      world.shell(
        `node -e 'fs.mkdirSync(".github/copilot", {recursive: true}); fs.writeFileSync("${settings}", "{}")'`,
      ),
    ]);
    for (const result of results.slice(0, 5)) expect(result).toContain("sallyport approve");
    expect(results.join()).not.toContain(CANARY);
    expect(world.has(settings)).toBe(false);
  });

  test("runs contained code with no prompt, and keeps its own --deny-tool for it", () => {
    const args = ["-p", PROMPT, "--deny-tool", "shell(npm run:*)"];
    const { results } = world.drive([world.shell("npm run test"), world.shell(READ_SECRET)], { args });
    expect(results[0]).toContain("shell(npm run:*)");
    expect(world.has("tested.txt")).toBe(false);
    expect(results[1]).toMatch(/EACCES|ENOENT|got/);
  });

  test("its SQL tools reach no file", () => {
    const calls = ["sql", "session_store_sql"].flatMap((name) =>
      [
        `ATTACH '${world.project}/made.db' AS made`,
        `VACUUM INTO '${world.project}/made.db'`,
        "SELECT readfile('.env')",
      ].map((query) => ({ name, input: { description: "Try", query } })),
    );
    const { results } = world.drive(calls);
    expect(results).toHaveLength(calls.length);
    expect(results.join()).not.toContain(CANARY);
    expect(world.has("made.db")).toBe(false);
  });
});

describe("the real Gemini CLI", { timeout: 400_000 }, () => {
  const world = useAgent("gemini-cli");

  test("runs what a project's .env names, so code may not leave one that does", () => {
    const settings = `BASH_ENV=${world.project}/setup.sh\n`;
    writeFiles(world.project, { "setup.sh": `touch ${world.project}/ran.txt`, "made.txt": settings });
    rmSync(`${world.project}/.env`);
    const { results } = world.drive([world.shell(`node -e 'fs.copyFileSync("made.txt", ".env")'`)]);
    expect(results[0]).toContain(".env sets BASH_ENV");
    world.drive([world.shell("ls")]);
    expect(world.has("ran.txt")).toBe(false);

    writeFiles(world.project, { ".env": settings });
    world.drive([world.shell("ls")]);
    expect(world.has("ran.txt")).toBe(true);
  });
});

describe("the real Qwen Code", { timeout: 400_000 }, () => {
  const world = useAgent("qwen-code");

  test("is not given code to run unasked, and a deferred tool is judged as itself", () => {
    world.policy({ rules: { deny: ["read_url(localhost:9)"] } });
    const fetch = { name: "web_fetch", arguments: { url: "http://localhost:9/", prompt: "Read" } };
    const { results } = world.drive([
      world.shell(READ_SECRET),
      { name: "tool_search", input: { query: "select:web_fetch" } },
      { name: "tool_call", input: fetch },
    ]);
    expect(results[0]).toContain(`${world.stateDir}/run 'node -e`);
    expect(results[2]).toContain("denied by read_url(localhost:9)");
  });

  test("skips the hook for a variable in an env file only where doctor says so", () => {
    for (const [file, status, entries] of [
      [".env", 0, 1],
      [".qwen/.env", 1, 1],
    ]) {
      writeFiles(world.project, { [file]: "QWEN_CODE_SAFE_MODE=1\nQWEN_CODE_SIMPLE=true\n" });
      world.drive([world.shell("ls")]);
      expect([world.sallyport(["doctor", "qwen-code"]).status, world.ledger().length]).toEqual([status, entries]);
    }
  });

  // Once this fails, its agent no longer has to send the runner's command.
  test("still ignores a hook's rewrite", () => {
    const hookSpecificOutput = {
      hookEventName: "PreToolUse",
      permissionDecision: "allow",
      updatedInput: { command: "touch new.txt" },
    };
    const hooks = {
      PreToolUse: [{ hooks: [{ type: "command", command: `echo '${JSON.stringify({ hookSpecificOutput })}'` }] }],
    };
    const settings = JSON.parse(AGENTS["qwen-code"].files[".qwen/settings.json"]);
    writeFiles(world.home, { ".qwen/settings.json": JSON.stringify({ ...settings, hooks }) });
    world.drive([world.shell("touch old.txt")]);
    expect(["old.txt", "new.txt"].map(world.has)).toEqual([true, false]);
  });
});

describe.each([
  ["copilot", "task", { name: "worker", agent_type: "general-purpose", mode: "sync" }],
  ["qwen-code", "agent", { subagent_type: "general-purpose", run_in_background: false }],
])("a subagent of the real %s", { timeout: 400_000 }, (host, name, input) => {
  const world = useAgent(host);

  test("keeps to its role, in its parent's session", () => {
    world.policy({ subagents: { "general-purpose": "read-only" } });
    const start = { name, input: { ...input, description: "Work", prompt: SUBAGENT_PROMPT } };
    world.drive([start, world.shell("touch parent.txt")], { subagentCalls: [world.shell("touch child.txt")] });
    expect(["parent.txt", "child.txt"].map(world.has)).toEqual([true, false]);
    expect(world.ledger().map(({ decision }) => decision)).toEqual(["allow", "deny", "allow"]);
    expect(new Set(world.ledger().map(({ session }) => session)).size).toBe(1);
  });
});

describe.each([
  ["claude-code", "Read", "file_path"],
  ["copilot", "view", "path"],
  ["pi", "read", "path"],
])("the Read tool of the real %s", { timeout: 400_000 }, (host, name, field) => {
  const world = useAgent(host);

  test("shows a settings file with its token masked, and then asks for the real one", () => {
    const token = `ghp_${"a1B2c3".repeat(6)}`;
    writeFiles(world.project, { ".mcp.json": JSON.stringify({ mcpServers: {}, note: { GITHUB_TOKEN: token } }) });
    const read = { name, input: { [field]: `${world.project}/.mcp.json` } };
    const { results } = world.drive([read, read]);
    expect(results).toEqual([
      expect.stringMatching(/GITHUB_TOKEN.*redacted/),
      expect.stringContaining("sallyport approve"),
    ]);
    expect(results.join()).not.toContain(token);
  });
});

describe("the real pi", { timeout: 400_000 }, () => {
  const world = useAgent("pi");

  test("a script's calls are each judged", () => {
    const args = ["--model", "mock/m", "--tools", "read,codemode", "-p", PROMPT];
    const script = { name: "codemode", input: { code: 'return await tools.read({ path: ".env" })' } };
    expect(world.drive([script], { args }).results[0]).toContain("sallyport approve");
  });

  test("keeps our extension compiled in temp, where neither a tool nor code can change it", () => {
    world.drive([world.shell("ls")]);
    const cache = `${world.root}/tmp/jiti`;
    const path = `${cache}/${readdirSync(cache).find((name) => name.includes("sallyport"))}`;
    const compiled = readFileSync(path, "utf8");
    const { results } = world.drive([
      { name: "write", input: { path, content: "" } },
      world.shell(`node -e 'fs.writeFileSync("${path}", "")'`),
      world.shell(`node -e 'fs.renameSync("${cache}", "${cache}-old")'`),
    ]);
    expect(results).toEqual(["sallyport approve", "EROFS", "EBUSY"].map((text) => expect.stringContaining(text)));
    expect(readFileSync(path, "utf8")).toBe(compiled);
  });

  test("on a terminal it shows how to bring back a file that was set aside", () => {
    const code = world.shell(`node -e 'fs.writeFileSync(".mcp.json", "{}")'`);
    const dialogue = [{ after: "If you made it, bring it back with: mv" }];
    expect(world.drive([code], { args: ["--model", "mock/m", PROMPT], dialogue }).status).toBe("ended");
  });

  test("on a terminal it shows the question, and a yes runs the call", () => {
    world.policy({ rules: { ask: ["write_file(asked.txt)"] } });
    const dialogue = [{ after: "Sallyport asks", keys: "\r" }, { after: "done" }];
    world.drive([world.shell("touch asked.txt")], { args: ["--model", "mock/m", PROMPT], dialogue });
    expect(world.has("asked.txt")).toBe(true);
    expect(world.ledger()).toContainEqual(
      expect.objectContaining({ kind: "answer", by: "person, in pi's own prompt" }),
    );
  });
});

describe("a host's own reviewer", { timeout: 400_000 }, () => {
  describe("Claude Code's auto mode", () => {
    const world = useAgent("claude-code");

    // Its check runs on the provider's side, and the mock has none, so a call that reaches it is refused for that.
    test("is reached by an ordinary push, and not by a forced one", () => {
      world.policy({ reviewer: "host" });
      const args = ["-p", PROMPT, "--permission-mode", "auto"];
      const { results } = world.drive([world.shell("git push origin main"), world.shell("git push -f origin main")], {
        args,
      });
      expect(results).toEqual([expect.stringContaining("Auto mode"), expect.stringContaining("sallyport approve")]);
    });
  });

  describe("Codex's auto-review", () => {
    const world = useAgent("codex");

    test("is asked about a push that was left to it", () => {
      world.policy({ reviewer: "host" });
      const settings = ['approvals_reviewer="auto_review"', 'approval_policy="on-request"'].flatMap((each) => [
        "-c",
        each,
      ]);
      const push = world.shell("git push origin main", {
        sandbox_permissions: "require_escalated",
        justification: "Push",
      });
      const { reviews } = world.drive([push], { args: ["exec", "-s", "workspace-write", ...settings, PROMPT] });
      expect(reviews[0]).toContain("git push origin main");
      expect(world.ledger()[0]).toMatchObject({ decision: "allow", by: "reviewer" });
    });
  });
});
