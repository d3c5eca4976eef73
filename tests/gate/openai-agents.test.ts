import { resolve } from "node:path";
import {
  Agent,
  applyPatchTool,
  handoff,
  MCPServerStdio,
  RunState,
  run,
  setTracingDisabled,
  shellTool,
  tool,
  Usage,
  webSearchTool,
} from "@openai/agents";
import { expect, onTestFinished, test, vi } from "vitest";
import { gateAgent } from "../../src/library/sdk/openai-agents.js";
import { scripted, useGates } from "./setup.js";

setTracingDisabled(true);

const world = useGates();
const parameters = { type: "object", properties: {}, required: [], additionalProperties: true };
const calling = (name, input = { target: "staging" }) => ({
  type: "function_call",
  name,
  arguments: JSON.stringify(input),
});
const DONE = {
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: "done" }],
};

/** Gives these outputs in turn, and then says "done". */
function mockModel(...outputs) {
  const requests = [];
  return {
    requests,
    heard: () => JSON.stringify(requests.at(-1).input),
    async getResponse(request) {
      const output = outputs[requests.push(request) - 1];
      return {
        usage: new Usage(),
        output: [output ? { callId: `c${requests.length}`, status: "completed", ...output } : DONE],
      };
    },
  };
}

const ship = (more) =>
  tool({
    name: "ship",
    description: "",
    parameters,
    strict: false,
    execute: (input) => `shipped ${world.ran.push(input)}`,
    ...more,
  });

const agentWith = (model, more) =>
  new Agent({ name: "Shipper", instructions: "Be brief.", model, tools: [ship()], ...more });

test("an allowed call runs, and every model call has the guardrail text", async () => {
  const model = mockModel(calling("ship"));
  await run(gateAgent(await world.open(), agentWith(model), { ship: { tier: "read-only" } }), "go");
  expect(model.heard()).toContain("shipped 1");
  expect(model.requests.map(({ systemInstructions }) => systemInstructions)).toEqual(
    Array(2).fill(expect.stringMatching(/^Be brief\..*sanctioned/s)),
  );
});

test("a denied call is put to nobody, and the model hears why", async () => {
  const gate = await world.open({ approver: "queue", policy: { rules: { deny: ["tool(ship)"] } } });
  const model = mockModel(calling("ship"));
  const result = await run(gateAgent(gate, agentWith(model, { tools: [ship({ needsApproval: true })] })), "go");
  expect([result.interruptions, world.ran]).toEqual([[], []]);
  expect(model.heard()).toMatch(/tool\(ship\).*Do not retry/);
});

test("a callback approver is asked as the call runs", async () => {
  const approver = scripted("once");
  await run(gateAgent(await world.open({ approver }), agentWith(mockModel(calling("ship")))), "go");
  expect([approver.asked.length, world.ran.length]).toEqual([1, 1]);
});

test("with the queue an ask is an interruption; resumed from text it counts once, and cannot be replayed", async () => {
  const agent = gateAgent(await world.open({ approver: "queue" }), agentWith(mockModel(calling("ship"))));
  const saved = (await run(agent, "go")).state.toString();
  expect(world.ran).toEqual([]);
  async function resume() {
    const state = await RunState.fromString(agent, saved);
    state.approve(state.getInterruptions()[0]);
    return run(agent, state);
  }
  expect((await resume()).finalOutput).toBe("done");
  expect(world.ledger().map(({ kind, decision }) => `${kind} ${decision}`)).toEqual([
    "call ask",
    "answer allow",
    "call allow",
  ]);
  await resume();
  await resume();
  expect(world.ran).toHaveLength(1);
});

test("a rejection in the SDK is recorded, and leaves the queue", async () => {
  const gate = await world.open({ approver: "queue" });
  const agent = gateAgent(gate, agentWith(mockModel(calling("ship"))));
  const { state, interruptions } = await run(agent, "go");
  state.reject(interruptions[0]);
  await run(agent, state);
  expect([world.ran, await gate.pending()]).toEqual([[], []]);
  expect(world.ledger().at(-1)).toMatchObject({ kind: "answer", decision: "deny" });
});

test.each([(agent) => agent, handoff])("an agent that is handed off to is gated too", async (link) => {
  const model = mockModel(calling("transfer_to_Shipper", {}), calling("ship"));
  const shipper = agentWith(model);
  const front = new Agent({ name: "Front", model, handoffs: [link(shipper)] });
  shipper.handoffs = [front];
  await run(gateAgent(await world.open(), front), "go");
  expect(world.ran).toEqual([]);
  expect(model.heard()).toContain("Sallyport refused");
});

test("the local shell and patch tools are judged by their effects", async () => {
  const shell = {
    run: async ({ commands }) => ({
      output: [{ stdout: `${world.ran.push(commands)}`, stderr: "", outcome: { type: "exit", exitCode: 0 } }],
    }),
  };
  const edit = async ({ path }) => void world.ran.push(path);
  const tools = [
    shellTool({ shell }),
    applyPatchTool({ editor: { createFile: edit, updateFile: edit, deleteFile: edit } }),
  ];
  const model = mockModel(
    { type: "shell_call", action: { commands: ["ls src"] } },
    { type: "shell_call", action: { commands: ["ls", "cat .env"] } },
    { type: "apply_patch_call", operation: { type: "create_file", path: "a.txt", diff: "+a" } },
    { type: "apply_patch_call", operation: { type: "update_file", path: "README.md", moveTo: ".mcp.json", diff: "" } },
  );
  await run(gateAgent(await world.open(), agentWith(model, { tools })), "go");
  expect(world.ran).toEqual([["ls src"], "a.txt"]);
  expect(model.heard().match(/Sallyport refused/g)).toHaveLength(2);
});

test("an MCP server's tools are judged by mcp rules", async () => {
  const { project } = world.scratch;
  const script = resolve(
    import.meta.dirname,
    "../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
  );
  const server = new MCPServerStdio({
    name: "files",
    command: process.execPath,
    args: [script, project],
    clientSessionTimeoutSeconds: 100,
  });
  await server.connect();
  onTestFinished(() => server.close());
  const gate = await world.open({ policy: { rules: { allow: ["mcp(files/read_text_file)"] } } });
  const path = `${project}/README.md`;
  const model = mockModel(calling("write_file", { path, content: "gone" }), calling("read_text_file", { path }));
  await run(gateAgent(gate, agentWith(model, { mcpServers: [server] })), "go");
  expect(model.heard()).toMatch(/Sallyport refused.*files\/write_file.*# Project/);
});

test("a hosted tool is warned of", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => undefined);
  gateAgent(await world.open(), agentWith(mockModel(), { tools: [webSearchTool(), ship()] }));
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/INACTIVE for web_search/), expect.anything()]]);
  warn.mockRestore();
});
