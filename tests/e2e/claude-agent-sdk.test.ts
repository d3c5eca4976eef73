import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { CANARY, makeScratch } from "../support/scratch.js";
import { AGENTS, drive, PROMPT } from "./support/agents.js";
import { SUBAGENT_PROMPT } from "./support/mock-model.mjs";

AGENTS["claude-agent-sdk"] = { ...AGENTS["claude-code"], program: process.execPath };
const { shell } = AGENTS["claude-code"];

let scratch: ReturnType<typeof makeScratch>;
beforeEach(() => {
  scratch = makeScratch();
});
afterEach(() => scratch.remove());

function runApp(calls, { policy, options, ...more }) {
  const args = [join(import.meta.dirname, "support/sdk-app.mjs"), JSON.stringify({ prompt: PROMPT, policy, options })];
  return drive(scratch, "claude-agent-sdk", calls, { args, ...more });
}

const made = (...names) => names.map((name) => existsSync(join(scratch.project, name)));

test("an allow runs, a deny does not even for an allowed tool, and an ask goes to the approver once", () => {
  const policy = { rules: { deny: ["write_file(denied)"], ask: ["write_file(*.asked)"] } };
  const names = ["allowed", "denied", "wanted.asked", "other.asked"];
  const calls = names.map((name) => shell(`touch ${name}`));
  const { status, results, request } = runApp(calls, {
    policy,
    options: { allowedTools: ["Bash"], systemPrompt: "Be brief." },
  });
  expect(status).toBe(0);
  expect(made(...names)).toEqual([true, false, true, false]);
  expect(results[1]).toContain("Do not retry");
  expect(results[3]).toContain("not that one");
  expect(JSON.stringify(JSON.parse(request).system)).toMatch(/Be brief.*sanctioned/);
  const entries = scratch.sallyport(["log", "--json"]).stdout.trim().split("\n");
  const decided = entries.map((line) => JSON.parse(line)).filter(({ kind }) => kind !== "outcome");
  expect(decided.map(({ decision }) => decision)).toEqual(["allow", "deny", "ask", "allow", "ask", "deny"]);
});

test("code runs in the sandbox, and disallowedTools still holds for a command that would be rewritten", () => {
  const calls = [
    shell(`node -e 'fs.writeFileSync("ran", ""); console.log(fs.readFileSync(".e" + "nv", "utf8"))'`),
    shell(`python3 -c 'open("barred", "w")'`),
  ];
  const { results } = runApp(calls, { options: { disallowedTools: ["Bash(python3:*)"] } });
  expect(made("ran", "barred")).toEqual([true, false]);
  expect(results[0]).not.toContain(CANARY);
  expect(results[1]).toContain("Bash(python3:*)");
});

test("a subagent gets the role that the policy gives its type", () => {
  const task = {
    name: "Agent",
    input: { description: "Look", prompt: SUBAGENT_PROMPT, subagent_type: "general-purpose", run_in_background: false },
  };
  const policy = { subagents: { "general-purpose": "read-only" } };
  const { subagentResults } = runApp([task], { policy, subagentCalls: [shell("touch by-subagent")] });
  expect(made("by-subagent")).toEqual([false]);
  expect(subagentResults[0]).toContain("role read-only");
});

test.each([
  { options: { extraArgs: { bare: null } } },
  { options: {}, env: { CLAUDE_CODE_SIMPLE: "1" } },
  { options: { settings: { env: { CLAUDE_CODE_SIMPLE: "1" } } } },
  { options: { extraArgs: { settings: '{"env":{"CLAUDE_CODE_SIMPLE":true}}' } } },
])("under %j, which turns hooks off, it refuses to start", ({ options, env }) => {
  const { status, output } = runApp([shell("touch ran")], { options: { allowedTools: ["Bash"], ...options }, env });
  expect(status).not.toBe(0);
  expect(output).toContain("turns hooks off");
  expect(made("ran")).toEqual([false]);
});

test.each([
  { options: {}, env: { CLAUDE_CODE_SIMPLE: "0" } },
  { options: { extraArgs: { "safe-mode": null }, settings: { disableAllHooks: true } } },
])("under %j the gate still holds", ({ options, env }) => {
  const policy = { rules: { deny: ["write_file(denied)"] } };
  const { results } = runApp([shell("touch denied")], { policy, options: { allowedTools: ["Bash"], ...options }, env });
  expect(results[0]).toContain("Do not retry");
  expect(made("denied")).toEqual([false]);
});
