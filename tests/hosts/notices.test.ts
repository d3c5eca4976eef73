import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { SENDERS, useHook } from "./harness.js";

const NOTICE = "Sallyport, in shop: .mcp.json was set aside";

const AFTER = {
  "claude-code": { hook_event_name: "PostToolUse" },
  codex: { hook_event_name: "PostToolUse" },
  "gemini-cli": { hook_event_name: "AfterTool" },
  vscode: { hook_event_name: "PostToolUse" },
  pi: { type: "tool_result", hasUI: true },
  "qwen-code": { hook_event_name: "PostToolUse" },
  cursor: { hook_event_name: "postToolUse" },
  copilot: { toolResult: { textResultForLlm: "" } },
};

const world = useHook("claude-code");

async function printedAfterCall(host, fields = {}) {
  const { payload, shell, hook = host } = SENDERS[host];
  const answer = await world.send({ ...payload(shell("ls"), world.project), ...AFTER[host], ...fields }, { hook });
  expect(answer).toMatchObject({ exitCode: 0, stderr: "" });
  return answer.stdout;
}

test.each(["claude-code", "codex", "gemini-cli", "vscode", "pi"])("%s shows the person a notice once", async (host) => {
  writeFiles(world.stateDir, { "sandbox/notices": `${NOTICE}\n` });
  expect(await printedAfterCall(host)).toContain(NOTICE);
  expect(await printedAfterCall(host)).not.toContain(NOTICE);
});

test.each([["qwen-code"], ["cursor"], ["copilot"], ["pi", { hasUI: false }]])(
  "%s, which cannot show a notice, leaves it for a host that can",
  async (host, fields) => {
    writeFiles(world.stateDir, { "sandbox/notices": `${NOTICE}\n` });
    expect(await printedAfterCall(host, fields)).not.toContain(NOTICE);
    expect(await printedAfterCall("claude-code")).toContain(NOTICE);
  },
);
