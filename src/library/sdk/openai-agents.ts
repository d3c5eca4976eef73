import type { Agent, AgentOutputType, FunctionTool, RunContext, Tool } from "@openai/agents";
import { Gate } from "../gate.js";
import type { Inside } from "../inside.js";
import { type Declarations, declarationOf, executorsFor, performForeign, warnInactive } from "./foreign-tools.js";
import { decline, hold, release } from "./held-calls.js";
import { gateEditor, gateServer, gateShell } from "./openai-local-tools.js";

export type { Declarations };

type Handoff = Agent["handoffs"][number];

/** One agent and all that it hands off to, while they are being gated. */
interface Crew {
  readonly gate: Gate;
  readonly inside: Inside;
  readonly declarations: Declarations;
  /** Handoffs may go round in a circle. */
  readonly gated: Map<Agent, Agent>;
  /** The tool of each call that waits for a person, by call id. */
  readonly waiting: Map<string, string>;
}

const MAX_WAITING = 1000;

function gateFunction({ inside, declarations, waiting }: Crew, tool: FunctionTool): FunctionTool {
  const { name } = tool;
  const executorFor = executorsFor(name, declarationOf(declarations, name));
  const isApproved = (context: RunContext, callId: string): boolean =>
    context.isToolApproved({ toolName: name, callId }) === true;
  return {
    ...tool,
    async needsApproval(context, input, id = "") {
      if (isApproved(context, id)) return true;
      const decision = await hold(inside, { id, call: { tool: name, input }, executor: executorFor() });
      if (decision === "ask" && waiting.size < MAX_WAITING) waiting.set(id, name);
      return decision === "allow" ? tool.needsApproval(context, input, id) : decision === "ask";
    },
    async invoke(context, input, details) {
      const id = details?.toolCall?.callId ?? "";
      const call = { tool: name, input };
      const executor = executorFor(() => tool.invoke(context, input, details));
      waiting.delete(id);
      if (isApproved(context, id)) await release(inside, { id, call, executor });
      const result = await performForeign(inside, call, executor, details?.signal);
      // Returned, since the SDK hides the reason of a throw from the model.
      return result.status === "done" ? result.output : result.message;
    },
  };
}

function gateTool(crew: Crew, tool: Tool): Tool {
  const { name } = tool;
  if (tool.type === "function") return gateFunction(crew, tool);
  if (tool.type === "apply_patch") return { ...tool, editor: gateEditor(crew.inside, name, tool.editor) };
  if (tool.type === "shell" && tool.shell) return { ...tool, shell: gateShell(crew.inside, name, tool.shell) };
  warnInactive(name, tool.type === "computer" ? "what clicks and keys do cannot be told" : "the provider runs it");
  return tool;
}

function gateHandoff(crew: Crew, handoff: Handoff): Handoff {
  if (!("onInvokeHandoff" in handoff)) return gateMember(crew, handoff);
  return handoff.clone({
    agent: gateMember(crew, handoff.agent),
    onInvokeHandoff: async (context, input) => gateMember(crew, await handoff.onInvokeHandoff(context, input)),
  });
}

/** The SDK tells a tool nothing of a rejection, so it is looked for before each model call. */
async function recordRejections({ inside, waiting }: Crew, context: RunContext): Promise<void> {
  for (const [callId, toolName] of waiting) {
    if (context.isToolApproved({ toolName, callId }) !== false) continue;
    waiting.delete(callId);
    await decline(inside, callId);
  }
}

function gateMember(crew: Crew, agent: Agent): Agent {
  const known = crew.gated.get(agent);
  if (known) return known;
  const gated = agent.clone({
    tools: agent.tools.map((tool) => gateTool(crew, tool)),
    mcpServers: agent.mcpServers.map((server) => gateServer(crew.inside, server, crew.declarations)),
    async instructions(context) {
      await recordRejections(crew, context);
      return [await agent.getSystemPrompt(context), await crew.gate.guardrailPrompt()].filter(Boolean).join("\n\n");
    },
  });
  crew.gated.set(agent, gated);
  gated.handoffs = agent.handoffs.map((handoff) => gateHandoff(crew, handoff));
  return gated;
}

/**
 * A copy of the agent, and of those that it hands off to, whose calls pass through the gate and whose instructions
 * end with the live guardrail text. With the queue, an ask of a function tool is an interruption.
 */
export function gateAgent<Context, Output extends AgentOutputType>(
  gate: Gate,
  agent: Agent<Context, Output>,
  declarations: Declarations = {},
): Agent<Context, Output> {
  const crew: Crew = { gate, inside: Gate.inside(gate), declarations, gated: new Map(), waiting: new Map() };
  // Gating touches neither the context nor the output.
  return gateMember(crew, agent as unknown as Agent) as unknown as Agent<Context, Output>;
}
