import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { useHook } from "./harness.js";

const world = useHook("opencode");

test("an MCP tool is split at the longest server name that is configured", async () => {
  world.policy({ rules: { allow: ["mcp(notes/*)"], deny: ["mcp(notes_admin/*)"] } });
  const config = { mcp: { notes: {}, notes_admin: {} } };
  expect((await world.call(["notes_admin_wipe", {}], { config })).reason).toContain("refused");
  expect((await world.call(["notes_add", {}], { config })).exitCode).toBe(0);
  expect((await world.call(["notes_add", {}], { config: { mcp: {} } })).reason).toContain("holding");
});

test("neither a field nor a tool's name can borrow Claude Code's meaning", async () => {
  expect((await world.call(["read", { filePath: ".env", file_path: "README.md" }])).exitCode).toBe(2);
  expect((await world.call(["Read", { file_path: "README.md" }])).exitCode).toBe(2);
});

test("of opencode's own patterns, the last that matches holds", async () => {
  world.policy({ mode: "allow" });
  const config = { permission: { bash: { "npm *": "deny", "npm test": "allow" } } };
  expect((await world.shell("npm run build", { config })).reason).toContain('"npm *"');
  expect((await world.shell("npm test", { config })).exitCode).toBe(0);
});

test("a `?` in a later allow lifts a deny for one character only", async () => {
  world.policy({ mode: "allow" });
  const config = { permission: { bash: { "make *": "deny", "make -j? *": "allow" } } };
  expect((await world.shell("make -j16 all", { config })).reason).toContain('"make *"');
  for (const command of ["make -j4", "make -j4 all"]) expect((await world.shell(command, { config })).exitCode).toBe(0);
});

test("the plugin carries calls to the hook, with a subagent's type and its parent's session", async ({
  onTestFinished,
}) => {
  world.policy({ subagents: { explore: "read-only" } });
  world.sallyport(["init", "opencode", "--no-resident"]);
  vi.stubEnv("HOME", world.home);
  onTestFinished(() => vi.unstubAllEnvs());
  const source = readFileSync(world.inHome(".config/opencode/plugins/sallyport.js"), "utf8");
  const { Sallyport } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const hooks = await Sallyport({ directory: world.project });
  const args = { command: "touch new.txt" };
  const touch = (sessionID) => hooks["tool.execute.before"]({ tool: "bash", sessionID, callID: "c" }, { args });

  await hooks.event({ event: { type: "session.created", properties: { info: { id: "child", parentID: "main" } } } });
  await hooks["chat.message"]({ sessionID: "child" }, { message: { agent: "explore" } });
  await expect(touch("child")).rejects.toThrow(/role read-only/);
  await touch("main");
  await hooks.event({ event: { type: "permission.asked", properties: { tool: { callID: "c" } } } });
  await hooks["tool.execute.after"]({ tool: "bash", sessionID: "main", callID: "c", args });
  expect(world.ledger()).toMatchObject([
    { session: "main", decision: "deny" },
    { session: "main", decision: "allow" },
    { kind: "answer", by: "person, in opencode's own prompt" },
  ]);
});
