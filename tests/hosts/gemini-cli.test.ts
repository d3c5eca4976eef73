import { beforeEach, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

const world = useHook("gemini-cli");

beforeEach(() => {
  const deny = ["read_file(private/**)", "read_url(evil.example)", "mcp(my_notes/*)"];
  world.policy({ rules: { deny, allow: ["read_url(example.com)"] } });
});

test.each([
  ["web_fetch", { prompt: "Compare https://example.com/a with https://evil.example/b" }],
  ["web_fetch", { prompt: "See (https://evil.example), then https://example.com" }],
  ["web_fetch", { prompt: "https://example.com/,https://evil.example/" }],
  ["web_fetch", { prompt: "https://example.com", url: "https://evil.example" }],
  ["read_file", { file_path: "@private/plan.md" }],
  ["read_file", { file_path: "%70rivate/plan.md" }],
  ["replace", { file_path: "plan.md", old_string: "a", new_string: "b" }],
  ["grep_search", { pattern: "a", dir_path: "private" }],
  ["grep_search", { pattern: "a", path: "docs", glob: "*.ts" }],
  ["read_many_files", { include: ["README.md", "private/*.md"] }],
  ["read_many_files", { include: ["**/*.md"] }],
])("%s %j meets a deny rule", async (name, input) => {
  expect((await world.call([name, input])).reason).toMatch(/^Sallyport refused.*denied by read_/);
});

test.each([
  ["web_fetch", { prompt: "Summarise https://example.com/a, briefly." }],
  ["grep_search", { pattern: "a", include_pattern: "*.ts" }],
  ["read_many_files", { include: ["README.md", "src/**/*.ts"] }],
  ["list_directory", { dir_path: "." }],
  ["update_topic", { title: "Work" }],
])("%s %j passes", async (name, input) => {
  expect((await world.call([name, input])).decision).toBe("allow");
});

test("a prompt with no URL in it asks", async () => {
  expect((await world.call(["web_fetch", { prompt: "Read example.com" }])).reason).toContain("holding");
});

test("an MCP server's name comes from the payload, underscores and all", async () => {
  const mcp_context = { server_name: "my_notes", tool_name: "add" };
  expect((await world.call(["mcp_my_notes_add", {}], { mcp_context })).reason).toContain("mcp(my_notes/*)");
});

test("while a subagent with a role is at work, the role holds", async () => {
  world.policy({ subagents: { investigator: "read-only" } });
  const invoke = ["invoke_agent", { agent_name: "investigator", prompt: "Look" }];
  const touch = async () => (await world.shell("touch new.txt")).decision;
  await world.call(invoke);
  expect(await touch()).toBe("deny");
  await world.call(invoke, { hook_event_name: "AfterTool" });
  expect(await touch()).toBe("allow");
  await world.call(invoke);
  await world.send({ session_id: "s", hook_event_name: "BeforeAgent" });
  expect(await touch()).toBe("allow");
});

test("a repository's own policy cannot take a subagent's role away", async () => {
  world.policy({ subagents: { investigator: "read-only" } });
  writeFiles(world.project, { "sallyport.yaml": "subagents: { investigator: read-write }" });
  await world.call(["invoke_agent", { agent_name: "investigator", prompt: "Look" }]);
  expect((await world.shell("touch new.txt")).decision).toBe("deny");
});

test("Gemini CLI's own policies and excluded commands hold", async () => {
  world.policy({ mode: "allow" });
  writeFiles(world.home, {
    ".gemini/policies/mine.toml":
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "make"\ndecision = "deny"\npriority = 1\n',
    ".gemini/settings.json": '{"tools": {"exclude": ["run_shell_command(npm test)"]}}',
  });
  expect((await world.shell("make all")).reason).toContain("mine.toml");
  expect((await world.shell("npm test")).reason).toContain("settings.json");
});
