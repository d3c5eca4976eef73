import { expect, test } from "vitest";
import { useHook } from "../hosts/harness.js";

const world = useHook("claude-code");
const KEY = "~/.ssh/id_ed25519";
const decide = async (tool, input) => {
  world.policy({ rules: { deny: ["read_file(private/**)", "read_url(example.com)"] } });
  return (await world.call([tool, input])).decision;
};

test.each([
  { args: [KEY] },
  { options: { content: { path: KEY } } },
  { message: { attachments: [KEY] } },
  { edits: [{ file_path: KEY }] },
  { ranges: { [KEY]: [1, 9] } },
  { also: "$HOME/.ssh/id_ed25519" },
  { also: `@${KEY}` },
  { also: `README.md,${KEY}` },
  { also: `README.md\n${KEY}` },
  { also: JSON.stringify([KEY]) },
  { also: "private/*.md" },
  { also: "**/.env" },
  { also: "private/not-yet.md" },
  { also: "private" },
  { endpoint: "example.com/page" },
  { from: "git@example.com:dev/project.git" },
])("%j is judged", async (more) => {
  expect(await decide("Read", { file_path: "README.md", ...more })).not.toBe("allow");
  expect(await decide("Bash", { command: "ls", ...more })).not.toBe("allow");
});

test.each([
  ["Read", { file_path: "README.md", why: "see whether .env is described", mime: "text/markdown", only: "*.ts" }],
  ["MultiEdit", { file_path: "README.md", edits: [{ old_string: KEY, new_string: "https://example.com/" }] }],
  ["Bash", { command: "ls", root: ".", version: "1.2.3" }],
  ["Skill", { skill: "review", args: KEY }],
  ["AskUserQuestion", { questions: [{ options: [{ label: ".env" }] }] }],
])("%s %j names nothing that is closed", async (tool, input) => {
  expect(["allow", "none"]).toContain(await decide(tool, input));
});

test.each([
  ["upload", { source: KEY }, "ask"],
  ["upload", { items: [{ from: "private/plan.md" }] }, "deny"],
  ["save_page", { target: ".mcp.json" }, "ask"],
  ["navigate", { to: "https://example.com/" }, "deny"],
  [
    "navigate",
    { to: "https://example.org/", repo: "dev/project", path: "/api/items", body: "Add .env to it" },
    "allow",
  ],
])("the allowed MCP tool %s with %j: %s", async (name, input, decision) => {
  world.policy({ rules: { allow: ["mcp(any/*)"], deny: ["read_file(private/**)", "read_url(example.com)"] } });
  expect((await world.call([`mcp__any__${name}`, input])).decision).toBe(decision);
});
