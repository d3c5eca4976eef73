// Every way in gives a call the same verdict. Calls that are allowed do run, so all of them are harmless.
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { createGate } from "../../src/index.js";
import { gateOptions } from "../../src/library/sdk/claude-agent-sdk.js";
import { gateAgent } from "../../src/library/sdk/openai-agents.js";
import { gateTools } from "../../src/library/sdk/vercel-ai.js";
import { makeBench } from "../mcp/harness.js";
import { bash, startDaemon } from "../support/daemon.js";

const RULES = ["read_file(private/**)", "write_file(docs/**)", "command(ls *)", "mcp(notes/add)", "tool(Agent)"];
const rules = fc.subarray(RULES, { maxLength: 2 });
const policies = fc.record({
  tier: fc.constantFrom("read-only", "workspace-write", "full-access"),
  mode: fc.constantFrom("auto", "prompt", "allow"),
  budget: fc.constantFrom(undefined, undefined, { max_consecutive_auto: 0 }),
  rules: fc.record({ allow: rules, ask: rules, deny: rules }),
});

const SHELL_CALLS = ["ls src", "cat private/plan.md", "cat .env", "echo one >> docs/log.txt", "echo one >> ~/log.txt"];
const OTHER_CALLS = [
  { tool: "Read", input: { file_path: "private/plan.md" } },
  { tool: "Agent", input: { prompt: "Go" } },
  { tool: "mcp__notes__add", input: {} },
];
const shellCalls = fc.constantFrom(...SHELL_CALLS.map(bash));

const essence = ({ decision, contained, risk, required, reasons }) => ({
  decision,
  contained,
  risk,
  required,
  reasons,
});

test("the same call under the same policy gets the same verdict through every way in", async () => {
  const bench = makeBench();
  const { project, stateDir, env } = bench;
  const policy = join(bench.root, "policy.json");
  vi.stubEnv("HOME", bench.home);
  const daemon = await startDaemon(bench, ["--policy", policy]);
  const proxy = bench.raw({ options: ["--ask", "queue"] });
  const gate = await createGate({ cwd: project, home: stateDir, env, policy, approver: "queue" });
  onTestFinished(async () => {
    await Promise.all([gate.close(), daemon.stop()]);
    vi.unstubAllEnvs();
  });
  const [sdkHook] = (await gateOptions(gate, { env })).hooks.PreToolUse[0].hooks;
  const cli = (name, args, input?) => bench.sallyport([name, "--policy", policy, ...args], { input });
  const event = ({ tool, input }) => ({
    hook_event_name: "PreToolUse",
    cwd: project,
    tool_name: tool,
    tool_input: input,
  });
  const isReady = ({ tool }) => tool === "Bash" || tool === "Read";

  async function viaVercel({ tool, input }) {
    const gated = gateTools(gate, { [tool]: {} }, { [tool]: "registered" })[tool];
    const options = { toolCallId: crypto.randomUUID(), messages: [] };
    if (!(await gated.needsApproval(input, options))) await gated.execute(input, options).catch(() => undefined);
  }

  function viaOpenAi({ tool, input }) {
    const agent = { tools: [{ type: "function", name: tool }], mcpServers: [], handoffs: [], clone: (parts) => parts };
    const [gated] = gateAgent(gate, agent, { [tool]: "registered" }).tools;
    return gated.invoke({ isToolApproved: () => false }, JSON.stringify(input));
  }

  const dry = {
    "gate.evaluate": (call) => gate.evaluate(call),
    "permission.evaluate": (call) => daemon.agent("permission.evaluate", { session: "s", call }),
  };
  /** For each way that records: the calls that it can make, and how it makes one. */
  const recording = {
    hook: [() => true, (call) => cli("hook", ["claude-code"], JSON.stringify({ session_id: "h", ...event(call) }))],
    run: [({ tool }) => tool === "Bash", ({ input }) => cli("run", ["--", input.command])],
    "gate.execute": [isReady, (call) => gate.execute(call)],
    "gate.submit": [isReady, (call) => gate.submit([call])],
    "proposal.submit": [isReady, (call) => daemon.agent("proposal.submit", { session: "s", actions: [call] })],
    "Claude Agent SDK": [
      () => true,
      (call) => sdkHook(event(call), undefined, { signal: new AbortController().signal }),
    ],
    "Vercel AI SDK": [isReady, viaVercel],
    "OpenAI Agents": [isReady, viaOpenAi],
    "MCP proxy": [({ tool }) => tool.startsWith("mcp__"), () => proxy.call("add")],
  };

  const decisions = new Set();
  async function compare(call, checked) {
    const expected = essence(checked);
    decisions.add(expected.decision);
    for (const [way, evaluate] of Object.entries(dry)) {
      expect({ way, ...essence(await evaluate(call)) }).toEqual({ way, ...expected });
    }
    for (const [way, [canMake, make]] of Object.entries(recording)) {
      if (!canMake(call)) continue;
      const before = bench.ledger().length;
      await make(call);
      const judged = bench
        .ledger()
        .slice(before)
        .filter(({ kind }) => kind === "call");
      expect({ way, verdicts: judged.map(({ verdict }) => verdict) }).toEqual({ way, verdicts: [expected] });
    }
  }

  await fc.assert(
    fc.asyncProperty(policies, shellCalls, async (generated, shell) => {
      bench.setPolicy(generated);
      const all = [shell, ...OTHER_CALLS];
      const lines = cli("check", ["--batch"], all.map((call) => JSON.stringify(call)).join("\n")).stdout.split("\n");
      for (const [index, call] of all.entries()) await compare(call, JSON.parse(lines[index]));
    }),
    { seed: 13, numRuns: 20, endOnFailure: true },
  );
  expect([...decisions].sort()).toEqual(["allow", "ask", "deny"]);
});
