// Runs one tool call under `ai` 7, says yes to any request, and prints how often the tool had run after each turn.
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { createGate } from "./dist/index.js";
import { gateApproval, gateModel, gateTools } from "./dist/vercel-ai.js";

const [status, wrapped] = process.argv.slice(2);
const gate = await createGate({ approver: "queue" });
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const call = { type: "tool-call", toolCallId: "c1", toolName: "ship", input: "{}" };
const doGenerate = async ({ prompt }) =>
  prompt.at(-1).role === "tool"
    ? { content: [{ type: "text", text: "done" }], finishReason: { unified: "stop" }, usage, warnings: [] }
    : { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };

let runs = 0;
const tools = gateTools(gate, {
  ship: tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => ++runs }),
});
const own = status === "none" ? undefined : () => status;
const settings = {
  model: gateModel(gate, new MockLanguageModelV4({ doGenerate })),
  tools,
  toolApproval: wrapped ? gateApproval(tools, own) : own,
  stopWhen: stepCountIs(3),
};

const prompt = [{ role: "user", content: "go" }];
const { content, response } = await generateText({ ...settings, messages: prompt });
const counts = [runs];
const request = content.find(({ type, isAutomatic }) => type === "tool-approval-request" && !isAutomatic);
if (request) {
  const yes = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId: request.approvalId, approved: true }],
  };
  // The second time is a replay.
  for (const _ of [1, 2]) {
    await generateText({ ...settings, messages: [...prompt, ...response.messages, yes] });
    counts.push(runs);
  }
}
console.log(JSON.stringify(counts));
await gate.close();
