import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { expect, test, vi } from "vitest";
import { gateModel, gateTools } from "../../src/library/sdk/vercel-ai.js";
import { scripted, useGates } from "./setup.js";

const world = useGates();
const inputSchema = jsonSchema({ type: "object" });
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const prompt = [{ role: "user", content: "go" }];

/** Calls one tool, and says "done" once it has a result. */
function modelCalling(toolName, input = { target: "staging" }) {
  const reply = ({ prompt }) =>
    prompt.at(-1).role === "tool"
      ? { content: [{ type: "text", text: "done" }], finishReason: { unified: "stop" } }
      : {
          content: [{ type: "tool-call", toolCallId: "c1", toolName, input: JSON.stringify(input) }],
          finishReason: { unified: "tool-calls" },
        };
  return new MockLanguageModelV3({
    doGenerate: async (options) => ({ ...reply(options), usage, warnings: [] }),
    async doStream(options) {
      const { content, finishReason } = reply(options);
      const calls = content.filter(({ type }) => type === "tool-call");
      return { stream: convertArrayToReadableStream([...calls, { type: "finish", finishReason, usage }]) };
    },
  });
}

function agent(gate, { declarations, model = modelCalling("ship"), ...more } = {}) {
  const ship = tool({ inputSchema, execute: async (input) => `shipped ${world.ran.push(input)}`, ...more });
  const tools = gateTools(gate, { ship }, declarations);
  const settings = { model: gateModel(gate, model), tools, system: "Be brief.", stopWhen: stepCountIs(4) };
  return {
    model,
    settings,
    run: (messages = prompt) => generateText({ ...settings, messages }),
    heard: () => JSON.stringify(model.doGenerateCalls.at(-1).prompt.at(-1)),
  };
}

function answering({ content, response }, approved) {
  const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
  const answer = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] };
  return [...prompt, ...response.messages, answer];
}

test("an allowed call runs, and every model call has the guardrail text after the system prompt", async () => {
  const { run, model, heard } = agent(await world.open(), { declarations: { ship: { tier: "read-only" } } });
  await run();
  expect(heard()).toContain("shipped 1");
  expect(model.doGenerateCalls.map(({ prompt }) => prompt.slice(0, 2))).toMatchObject(
    Array(2).fill([{ content: "Be brief." }, { role: "system", content: expect.stringContaining("sanctioned") }]),
  );
});

test("a denied call is put to nobody, and the model hears why", async () => {
  const gate = await world.open({ approver: "queue", policy: { rules: { deny: ["tool(ship)"] } } });
  const { run, heard } = agent(gate, { needsApproval: true });
  expect((await run()).text).toBe("done");
  expect(heard()).toMatch(/tool\(ship\).*Do not retry/);
  expect(world.ran).toEqual([]);
});

test("a callback approver is asked as the call runs", async () => {
  const approver = scripted("once");
  await agent(await world.open({ approver })).run();
  expect([approver.asked.length, world.ran.length]).toEqual([1, 1]);
});

test("with the queue an ask is an approval request; resumed on another gate it runs once, and cannot be replayed", async () => {
  const held = await agent(await world.open({ approver: "queue" })).run();
  expect(world.ran).toEqual([]);
  const { run, heard } = agent(await world.open({ approver: "queue" }));
  await run(answering(held, true));
  expect(heard()).toContain("shipped 1");
  expect(world.ledger().map(({ kind, decision }) => `${kind} ${decision}`)).toEqual([
    "call ask",
    "answer allow",
    "call allow",
  ]);
  await run(answering(held, true));
  await run(answering(held, true));
  expect(world.ran).toHaveLength(1);
});

test("an approval does not pass for another input", async () => {
  const { run } = agent(await world.open({ approver: "queue" }));
  const messages = JSON.stringify(answering(await run(), true));
  await run(JSON.parse(messages.replace("staging", "production")));
  expect(world.ran).toEqual([]);
});

test("a refusal in the SDK is recorded, and leaves the queue", async () => {
  const gate = await world.open({ approver: "queue" });
  const { run } = agent(gate);
  await run(answering(await run(), false));
  expect([world.ran, await gate.pending()]).toEqual([[], []]);
  expect(world.ledger().at(-1)).toMatchObject({ kind: "answer", decision: "deny" });
});

test("a tool's own needsApproval still holds, and the resumed call counts once against the budget", async () => {
  const gate = await world.open({ policy: { tier: "full-access", budget: { max_consecutive_auto: 1 } } });
  const { run } = agent(gate, { needsApproval: true });
  await run(answering(await run(), true));
  expect([world.ran.length, world.ledger().length]).toEqual([1, 1]);
});

test("a streaming tool keeps its preliminary results", async () => {
  async function* execute() {
    yield* ["half", "whole"];
  }
  const { settings } = agent(await world.open({ policy: { tier: "full-access" } }), { execute });
  const outputs = [];
  for await (const part of streamText({ ...settings, messages: prompt }).fullStream) {
    if (part.type === "tool-result") outputs.push(part.output);
  }
  expect(outputs).toEqual(["half", "whole", "whole"]);
});

test("a registered tool runs in place of the SDK's", async () => {
  const gate = await world.open();
  const model = modelCalling("Read", { file_path: "README.md" });
  const tools = gateTools(gate, { Read: tool({ inputSchema }) }, { Read: "registered" });
  const { toolResults } = await generateText({ model, tools, messages: prompt });
  expect(toolResults[0].output).toBe("# Project\n");
});

test("a tool that cannot be gated is warned of", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => undefined);
  gateTools(await world.open(), { search: { type: "provider", id: "mock.search", args: {}, inputSchema } });
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/INACTIVE for search/), expect.anything()]]);
  warn.mockRestore();
});
