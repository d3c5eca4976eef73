import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

const world = useHook("copilot");

test.each(["grep", "rg"])("%s is judged by each of its paths, under either name", async (tool) => {
  const search = async (input) => (await world.call([tool, { pattern: "a", ...input }])).decision;
  const key = world.inHome(".ssh/id_ed25519");
  expect(await search({ paths: ["src", "docs"] })).toBe("allow");
  for (const input of [
    { paths: key },
    { paths: `src ${key}` },
    { paths: ["docs", "src .env"] },
    { paths: ["src", key] },
    { path: key },
    { paths: "src", path: key },
    { glob: ".env" },
  ])
    expect(await search(input)).toBe("ask");
});

test("an MCP tool is split at the longest server name that is configured", async () => {
  writeFiles(world.project, { ".mcp.json": '{"mcpServers": {"notes": {}, "notes-admin": {}}}' });
  world.policy({ rules: { allow: ["mcp(notes/*)"], deny: ["mcp(notes-admin/*)"] } });
  expect((await world.call(["notes-admin-wipe", {}])).decision).toBe("deny");
  expect((await world.call(["notes-add", {}])).decision).toBe("allow");
});

test("with its own sandbox on, code is not rewritten, and asks", async () => {
  writeFiles(world.home, { ".copilot/settings.json": '{"sandbox": {"enabled": true}}' });
  expect(await world.shell("npm test")).toMatchObject({ decision: "ask", input: undefined });
});
