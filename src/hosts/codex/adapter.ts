import { resolve } from "node:path";
import type { ToolCall } from "../../model/call.js";
import { textAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, HookSetting, HostEvent, Reply } from "../adapter.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { type Counterpart, claudeContext, claudeDenial, translate } from "../translate.js";
import { contextOf, isAutoReviewed, reviewsServices, shellTerms } from "./terms.js";
import { isExecSession } from "./transcript.js";

const TOOLS: ReadonlyMap<string, Counterpart> = new Map<string, Counterpart>([
  ["view_image", ["Read", { file_path: "path" }]],
  ["spawn_agent", ["Agent", { prompt: "message", subagent_type: "agent_type" }]],
  ["send_input", ["SendMessage"]],
  ["send_message", ["SendMessage"]],
  ["followup_task", ["SendMessage"]],
  ["resume_agent", ["SendMessage"]],
  ["wait", ["TaskOutput"]],
  ["wait_agent", ["TaskOutput"]],
  ["close_agent", ["TaskStop"]],
  ["list_agents", ["TaskList"]],
  ["list_agent_models", ["TaskList"]],
  ["update_plan", ["TodoWrite"]],
  ["request_user_input", ["AskUserQuestion"]],
  ["tool_search", ["ToolSearch"]],
  ["list_mcp_resources", ["ListMcpResourcesTool"]],
  ["list_mcp_resource_templates", ["ListMcpResourcesTool"]],
  ["read_mcp_resource", ["ReadMcpResourceTool"]],
  ["web_search", ["WebSearch"]],
]);

const PATCH_HEREDOC = /^\s*(?:cd ([\w./-]+) && )?apply_?patch *<< *(['"]?)(\w+)\2 *\n(.*)\n\3\s*$/s;

/** Codex takes a shell line that is nothing but a patch for a call of its patch tool, and then hooks that too. */
function patchInShell(command: unknown, cwd: string): ToolCall | undefined {
  const [, directory = ".", quote, delimiter = "", patch] = PATCH_HEREDOC.exec(String(command)) ?? [];
  if (patch === undefined || patch.split("\n").includes(delimiter)) return undefined;
  if (quote === "" && /[$`\\]/.test(patch)) return undefined;
  return { tool: "apply_patch", input: { command: patch }, cwd: resolve(cwd, directory) };
}

function callIn(payload: JsonObject, startDir: string): ToolCall {
  const [name, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  const cwd = directoryAt(payload, "cwd", startDir);
  if (name === "Bash") return patchInShell(input.command, cwd) ?? translate(["Bash"], input, cwd);
  // Its paths are on another machine, so this disk says nothing of them.
  if (payload.tool_target_is_remote === true) return { tool: `remote:${name}`, input, cwd };
  return translate(TOOLS.get(name) ?? [name], input, cwd);
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = requiredText(payload, "hook_event_name");
  // The payload's `cwd` is the model's choice. Codex starts its hooks in the session's own directory.
  const startDir = hook.startDir ?? hook.cwd;
  const origin = { session: textAt(payload, "session_id"), startDir, subagent: textAt(payload, "agent_type") };
  const id = textAt(payload, "tool_use_id");
  if (event === "SessionStart" || event === "SubagentStart") return { ...origin, kind: "start" };
  if (event === "PostToolUse") {
    const result = { output: textAt(payload, "tool_response") ?? "" };
    return { ...origin, kind: "after", call: callIn(payload, startDir), id, result, showsNotice: true };
  }
  // An allow here would also let the command out of Codex's sandbox, so the prompt is always left to the person.
  if (event === "PermissionRequest")
    return { ...origin, kind: "prompt", call: callIn(payload, startDir), reviewed: isAutoReviewed(contextOf(payload)) };
  if (event !== "PreToolUse") return ignoreEvent(payload, event);

  const call = callIn(payload, startDir);
  const context = call.tool === "Bash" ? contextOf(payload) : undefined;
  const shell =
    call.tool === "Bash" ? shellTerms(context, textAt(call.input, "command") ?? "", hook, startDir) : undefined;
  return {
    ...origin,
    kind: "before",
    call,
    id,
    shell,
    takesKeys: shell !== undefined,
    reviewed: shell?.sandbox === "host" && reviewsServices(context),
    preview: payload.tool_name === "Bash" && call.tool === "apply_patch",
    audience: () => ({ ask: "unsupported", unattended: isExecSession(textAt(payload, "transcript_path")) }),
  };
}

/** Codex counts an allow as a failed hook unless it carries a rewrite. */
function write(payload: JsonObject, reply: Reply): object | undefined {
  const hookEventName = payload.hook_event_name;
  if (reply.kind === "context") return claudeContext(hookEventName, reply);
  if (reply.command === undefined) return undefined;
  const updatedInput = { ...inputAt(payload, "tool_input"), command: reply.command };
  return { hookSpecificOutput: { hookEventName, permissionDecision: "allow", updatedInput } };
}

export const adapter: Adapter = { read, write, deny: (reason) => claudeDenial(reason) };
