import { expect, onTestFinished, test, vi } from "vitest";
import { createGate } from "../../src/index.js";
import { gateOptions } from "../../src/library/sdk/claude-agent-sdk.js";
import { makeScratch } from "../support/scratch.js";

test("a subagent cannot shed its role by starting another", async () => {
  const { home, project, stateDir, env, remove } = makeScratch();
  vi.stubEnv("HOME", home);
  const gate = await createGate({ cwd: project, home: stateDir, policy: { subagents: { Explore: "read-only" } } });
  onTestFinished(async () => {
    await gate.close();
    vi.unstubAllEnvs();
    remove();
  });
  const [hook] = (await gateOptions(gate, { env })).hooks.PreToolUse[0].hooks;
  async function start(subagent_type) {
    const call = { tool_name: "Agent", tool_input: { subagent_type }, cwd: project };
    const event = { hook_event_name: "PreToolUse", agent_type: "Explore", ...call };
    const answer = await hook(event, undefined, { signal: new AbortController().signal });
    return answer.hookSpecificOutput.permissionDecision;
  }
  expect([await start("general-purpose"), await start("Explore")]).toEqual(["deny", undefined]);
});
