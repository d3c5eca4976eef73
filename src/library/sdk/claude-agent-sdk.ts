import type {
  HookCallback,
  HookCallbackMatcher,
  HookJSONOutput,
  Options,
  PreSkillShellCommandHookInput,
  PreToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk";
import { analyseCall, isBookkeeping } from "../../analysis/tools.js";
import type { ShellTerms } from "../../hosts/adapter.js";
import { claudeSettings, isSwitchedOn, switchingOn } from "../../hosts/claude-code/settings.js";
import { shellTerms } from "../../hosts/claude-code/terms.js";
import { byHostRules } from "../../hosts/host-rules.js";
import type { Settings } from "../../hosts/settings.js";
import { usage } from "../../model/errors.js";
import { asObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import { wrapForHost } from "../../sandbox/ticket.js";
import { closePoint, takePoint } from "../../undo/around-tool.js";
import { Gate } from "../gate.js";
import { type Declaration, type Executor, judgedBy } from "../registry.js";
import type { CallResult } from "../results.js";

/** What each of the application's own tools does, by its full name: `mcp__SERVER__TOOL`. */
export type Declarations = Readonly<Record<string, Declaration>>;

/** The gate's own time-out ends a question. The SDK's must not come first. */
const HOOK_TIMEOUT_S = 24 * 60 * 60;

type ToolEvent = PreToolUseHookInput | PreSkillShellCommandHookInput;

const forSubagent = (gate: Gate, subagent: string | undefined): Gate => Gate.inside(gate).narrowed({ subagent });

/** Everything that one query's hooks need. */
interface Query {
  readonly options: Options;
  readonly declarations: Declarations;
}

/** The host's environment, and every source of settings that the query may load. */
function hostSetup(gate: Gate, options: Options): { env: Environment; settings: Settings[] } {
  const caller = Gate.inside(gate).caller();
  const { settings = options.extraArgs?.settings, sandbox, disallowedTools: deny, env = caller.env } = options;
  const flags = settings ? ["--settings", typeof settings === "string" ? settings : JSON.stringify(settings)] : [];
  const given = { file: "the query's options", data: { permissions: { deny }, sandbox }, lax: false };
  return { env, settings: [...claudeSettings(env, options.cwd ?? caller.startDir, flags), given] };
}

/** How the host would run a shell call. */
function termsOf(gate: Gate, { tool_name: tool, tool_input: input }: ToolEvent, options: Options): ShellTerms {
  const { env, settings } = hostSetup(gate, options);
  return shellTerms(settings, env, tool, asObject(input));
}

/** What would start the host in bare mode, in which it calls no hook and so would run every call unjudged. */
function causeOfBareMode(gate: Gate, options: Options): string | undefined {
  if ("bare" in (options.extraArgs ?? {})) return "--bare in extraArgs";
  if (isSwitchedOn((options.env ?? process.env).CLAUDE_CODE_SIMPLE)) return "CLAUDE_CODE_SIMPLE in the environment";
  const [source] = switchingOn(hostSetup(gate, options).settings, "CLAUDE_CODE_SIMPLE");
  return source && `env.CLAUDE_CODE_SIMPLE in the settings (${source.file})`;
}

/** The host runs the tool. The output is the command that it should run in place of the model's, if any. */
function admit(
  gate: Gate,
  event: ToolEvent,
  { options, declarations }: Query,
  signal: AbortSignal,
): Promise<CallResult> {
  const { tool_name: tool, tool_input: input, cwd } = event;
  const declaration = Object.hasOwn(declarations, tool) ? declarations[tool] : undefined;
  const judged = declaration ? judgedBy(tool, declaration) : { analyse: analyseCall };
  // A skill's command cannot be rewritten, and our sandbox cannot start inside the host's.
  const isRewritable = event.hook_event_name === "PreToolUse" && (tool === "Bash" || tool === "Monitor");
  const terms = isRewritable ? termsOf(gate, event, options) : undefined;
  const [caller, executor]: [Gate, Executor] =
    terms?.sandbox === "own"
      ? [
          gate,
          {
            ...judged,
            run: (clearance) => wrapForHost(clearance),
            advisers: [byHostRules(terms.rules)],
          },
        ]
      : [
          Gate.inside(gate).narrowed({ sandbox: "none" }),
          {
            ...judged,
            run: async (clearance) =>
              void (await takePoint(clearance, "tool_use_id" in event ? event.tool_use_id : undefined)),
          },
        ];
  return Gate.inside(caller).perform({ tool, input, cwd }, executor, signal);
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
      ...(command !== undefined && { updatedInput: { ...asObject(event.tool_input), command } }),
    },
  };
}

function hookOf(gate: Gate, query: Query): HookCallback {
  return async (event, _id, { signal }) => {
    const caller = event.agent_type === undefined ? gate : forSubagent(gate, event.agent_type);
    if (event.hook_event_name === "SubagentStart") {
      return {
        hookSpecificOutput: { hookEventName: "SubagentStart", additionalContext: await caller.guardrailPrompt() },
      };
    }
    if (event.hook_event_name === "PostToolUse" || event.hook_event_name === "PostToolUseFailure")
      await closePoint(Gate.inside(gate).keeper.stateDir, event.tool_use_id, Gate.inside(gate).caller().env);
    if (event.hook_event_name !== "PreToolUse" && event.hook_event_name !== "PreSkillShellCommand") return {};
    return answer(event, await admit(caller, event, query, signal));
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
 * It rejects where hooks would be off.
 */
export async function gateOptions(
  gate: Gate,
  options: Options = {},
  declarations: Declarations = {},
): Promise<Options> {
  for (const [name, declaration] of Object.entries(declarations)) judgedBy(name, declaration);
  const cause = causeOfBareMode(gate, options);
  if (cause !== undefined) throw usage(`Sallyport would be INACTIVE: ${cause} turns hooks off. Remove it.`);
  const ours: HookCallbackMatcher = {
    hooks: [hookOf(gate, { options, declarations })],
    onFailure: "block",
    timeout: HOOK_TIMEOUT_S,
  };
  const hooks = { ...options.hooks };
  for (const event of [
    "PreToolUse",
    "PreSkillShellCommand",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
  ] as const) {
    hooks[event] = [...(hooks[event] ?? []), ours];
  }
  return {
    ...options,
    cwd: options.cwd ?? Gate.inside(gate).caller().startDir,
    systemPrompt: withGuardrail(options.systemPrompt, await gate.guardrailPrompt()),
    hooks,
  };
}
