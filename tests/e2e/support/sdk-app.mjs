// An application on the Claude Agent SDK, with a gate whose approver says yes only to a call with "wanted" in it.
import { query } from "@anthropic-ai/claude-agent-sdk";
import { gateOptions } from "../../../dist/claude-agent-sdk.js";
import { createGate } from "../../../dist/index.js";

const { prompt, policy, options } = JSON.parse(process.argv[2]);
const approver = async ({ summary }) => (summary.includes("wanted") ? "once" : { reject: "not that one" });
const gate = await createGate({ policy, approver });
for await (const message of query({ prompt, options: await gateOptions(gate, options) })) console.log(message.type);
await gate.close();
