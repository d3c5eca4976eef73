import type {
  HookCallback,
  HookCallbackMatcher,
  HookJSONOutput,
  Options,
  PreSkillShellCommandHookInput,
  PreToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk";
import { analyseCall, isBookkeeping } from "../../analysis/tools.js";
import { Gate } from "../../gate/gate.js";
import { type Declaration, type Executor, judgedBy } from "../../gate/registry.js";
import type { CallResult } from "../../gate/results.js";
import { takeUndoPoint, wrapForHost } from "../../sandbox/ticket.js";
import { warnInactive } from "./foreign-tools.js";

/** What each of the application's own tools does, by its full name: `mcp__SERVER__TOOL`. */
export type Declarations = Readonly<Record<string, Declaration>>;

/** The gate's own time-out ends a question. The SDK's must not come first. */
const HOOK_TIMEOUT_S = 24 * 60 * 60;

type ToolEvent = PreToolUseHookInput | PreSkillShellCommandHookInput;

const forSubagent = (gate: Gate, subagent: string | undefined): Gate => Gate.inside(gate).narrowed({ subagent });

/** The host runs the tool. The output is the command that it should run in place of the model's, if any. */
function admit(gate: Gate, event: ToolEvent, declarations: Declarations, signal: AbortSignal): Promise<CallResult> {
  const { tool_name: tool, tool_input: input, cwd } = event;
  const declaration = Object.hasOwn(declarations, tool) ? declarations[tool] : undefined;
  const judged = declaration ? judgedBy(tool, declaration) : { analyse: analyseCall };
  // A skill's command cannot be rewritten, so it cannot be put in the sandbox.
  const rewrites = event.hook_event_name === "PreToolUse";
  const run: Executor["run"] = rewrites ? wrapForHost : takeUndoPoint;
  const caller = rewrites ? gate : Gate.inside(gate).narrowed({ sandbox: "none" });
  return Gate.inside(caller).perform({ tool, input, cwd }, { ...judged, run }, signal);
}

function answer({ hook_event_name: hookEventName, ...event }: ToolEvent, result: CallResult): HookJSONOutput {
  if (result.status !== "done") {
    return {
      hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: result.message },
    };
  }
  if (hookEventName !== "PreToolUse") return {};
  // An explicit allow would also skip the host's own dialogues: plan mode, and questions for the user.
  const speaks = event.permission_mode !== "plan" && !isBookkeeping(event.tool_name);
  const command = result.output;
  return {
    hookSpecificOutput: {
      hookEventName,
      ...(speaks && { permissionDecision: "allow" }),
      ...(command !== undefined && { updatedInput: { ...Object(event.tool_input), command } }),
    },
  };
}

function hookOf(gate: Gate, declarations: Declarations): HookCallback {
  return async (event, _id, { signal }) => {
    const caller = event.agent_type === undefined ? gate : forSubagent(gate, event.agent_type);
    if (event.hook_event_name === "SubagentStart") {
      return {
        hookSpecificOutput: { hookEventName: "SubagentStart", additionalContext: await caller.guardrailPrompt() },
      };
    }
    if (event.hook_event_name !== "PreToolUse" && event.hook_event_name !== "PreSkillShellCommand") return {};
    return answer(event, await admit(caller, event, declarations, signal));
  };
}

function withGuardrail(prompt: Options["systemPrompt"], guardrail: string): Options["systemPrompt"] {
  if (prompt === undefined || typeof prompt === "string" || Array.isArray(prompt))
    return [prompt ?? [], guardrail].flat();
  if (prompt.type === "custom") return { ...prompt, prompt: [prompt.prompt, guardrail].flat() };
  return { ...prompt, append: [prompt.append, guardrail].filter(Boolean).join("\n\n") };
}

/**
 * Options for `query` under which every tool call passes through the gate, and the system prompt ends with the
 * guardrail text. It uses hooks, since `canUseTool` is skipped for allowed tools and under `bypassPermissions`.
 */
export async function gateOptions(
  gate: Gate,
  options: Options = {},
  declarations: Declarations = {},
): Promise<Options> {
  for (const [name, declaration] of Object.entries(declarations)) judgedBy(name, declaration);
  if (options.extraArgs && "bare" in options.extraArgs) warnInactive("every tool", "--bare turns hooks off");
  const ours: HookCallbackMatcher = {
    hooks: [hookOf(gate, declarations)],
    onFailure: "block",
    timeout: HOOK_TIMEOUT_S,
  };
  const hooks = { ...options.hooks };
  for (const event of ["PreToolUse", "PreSkillShellCommand", "SubagentStart"] as const) {
    hooks[event] = [...(hooks[event] ?? []), ours];
  }
  return {
    ...options,
    cwd: options.cwd ?? Gate.inside(gate).caller().startDir,
    systemPrompt: withGuardrail(options.systemPrompt, await gate.guardrailPrompt()),
    hooks,
  };
}
