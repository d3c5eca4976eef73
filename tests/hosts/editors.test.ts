import { describe, expect, test } from "vitest";
import { hostNamed } from "../../src/hosts/list.js";
import { installHook } from "../../src/setup/install.js";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

describe("Cursor", () => {
  const world = useHook("cursor");
  const install = () => installHook(hostNamed("cursor"), world.env, { stateDir: world.stateDir, ask: "host" });
  const throughClaude = (command) => world.shell(command, { cursor_version: "3.0" }, { hook: "claude-code" });

  test("a shell call's directory may be its `cwd`", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)"] } });
    expect((await world.call(["Shell", { command: "cat plan.md", cwd: "private" }])).decision).toBe("deny");
    expect((await world.call(["Shell", { command: "cat README.md", cwd: "" }])).decision).toBe("allow");
  });

  test("Claude Code's hook judges its calls, until a hook of its own does", async () => {
    expect(await throughClaude("cat .env")).toMatchObject({ decision: "deny", exitCode: 2 });
    await install();
    expect(await throughClaude("cat .env")).toMatchObject({ stdout: "", exitCode: 0 });
    expect(world.ledger()).toMatchObject([{ agent: "cursor", decision: "ask" }]);
  });

  test("an MCP call is judged once: where its server is named, or else as each server's", async () => {
    writeFiles(world.home, { ".cursor/mcp.json": '{"mcpServers": {"notes": {}, "tracker": {}}}' });
    world.policy({ rules: { allow: ["mcp(notes/*)"], deny: ["mcp(tracker/wipe)"] } });
    const unnamed = () => world.call(["MCP:wipe", {}], { mcp_server_name: undefined });
    const named = (mcp_server_name) =>
      world.call(["wipe", "{}"], { hook_event_name: "beforeMCPExecution", mcp_server_name });
    expect((await unnamed()).decision).toBe("deny");
    await install();
    expect((await unnamed()).exitCode).toBe(0);
    expect([(await named("notes")).decision, (await named("tracker")).decision]).toEqual(["allow", "deny"]);
    expect(world.ledger()).toHaveLength(3);
  });
});

describe("VS Code", () => {
  const world = useHook("vscode");

  test("of two hooks that get one call, the first judges it", async () => {
    for (const hooks of [
      ["claude-code", "copilot"],
      ["copilot", "claude-code"],
    ]) {
      const decisions = [];
      for (const hook of hooks) decisions.push((await world.shell("rm -rf ~", {}, { hook })).decision);
      expect(decisions).toEqual(["deny", "none"]);
    }
    expect(world.ledger()).toMatchObject([{ agent: "vscode" }, { agent: "vscode" }]);
  });

  test.each([
    ["multi_replace_string_in_file", { replacements: [{ filePath: "README.md" }, { filePath: ".mcp.json" }] }, "ask"],
    ["multi_replace_string_in_file", { replacements: [{ filePath: "README.md", oldString: ".env" }] }, "allow"],
    ["editFiles", { files: ["src/app.ts", ".env"] }, "ask"],
    ["grep_search", { query: "a", includePattern: "src/**/*.ts" }, "allow"],
    ["grep_search", { query: "a", includePattern: "../.ssh/**" }, "ask"],
    ["grep_search", { query: "a", includeIgnoredFiles: true }, "ask"],
    ["fetch_webpage", { urls: ["http://localhost:3000/", "example.com/page"] }, "ask"],
    ["run_in_terminal", { command: "npm test" }, "deny"],
  ])("%s %j: %s", async (tool, input, decision) => {
    expect((await world.call([tool, input])).decision).toBe(decision);
  });
});
