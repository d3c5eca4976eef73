// Written from Cursor's documentation, and never run against Cursor.
import type { ToolCall } from "../../model/call.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, HookSetting, HostEvent, Reply } from "../adapter.js";
import { textAt, textsAt } from "../data.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { mcpTool, shellCall, translate, UNTRIED } from "../translate.js";

const FILE_TOOLS = new Set(["Read", "Write", "Edit"]);

function toolCall(payload: JsonObject, cwd: string): ToolCall {
  const [name, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  const pathField = input.file_path === undefined ? "path" : "file_path";
  const server = textAt(payload, "mcp_server_name");
  if (name === "Shell") return shellCall(input.command, directoryAt(input, "working_directory", cwd));
  if (FILE_TOOLS.has(name)) return translate([name, { file_path: pathField }], input, cwd);
  if (name === "Grep") return translate([name, { path: pathField }], input, cwd);
  if (name === "Delete") {
    const command = `*** Begin Patch\n*** Delete File: ${requiredText(input, pathField)}\n*** End Patch`;
    return { tool: "apply_patch", input: { command }, cwd };
  }
  return translate(name.startsWith("MCP:") && server ? mcpTool(server, name.slice("MCP:".length)) : [name], input, cwd);
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = textAt(payload, "hook_event_name") ?? (payload.command ? "beforeShellExecution" : "preToolUse");
  const [root, ...addedDirs] = textsAt(payload, "workspace_roots");
  const startDir = hook.startDir ?? root ?? (hook.env.CURSOR_PROJECT_DIR || hook.cwd);
  const origin = { session: textAt(payload, "conversation_id"), startDir, addedDirs };
  const cwd = directoryAt(payload, "cwd", startDir);
  if (event === "sessionStart") return { ...origin, kind: "start" };
  if (event === "postToolUse" || event === "postToolUseFailure") return undefined;
  if (event !== "preToolUse" && event !== "beforeShellExecution") return ignoreEvent(payload, event);

  // Only the event for shell commands can ask.
  const prompts = event === "beforeShellExecution";
  const call = prompts ? shellCall(payload.command, cwd) : toolCall(payload, cwd);
  const shell = call.tool === "Bash" ? UNTRIED : undefined;
  const id = textAt(payload, "tool_use_id");
  return {
    ...origin,
    kind: "before",
    call,
    id,
    shell,
    audience: () => ({ ask: prompts ? "prompted" : "unsupported", unattended: false }),
  };
}

function write(_payload: JsonObject, reply: Reply): object {
  if (reply.kind === "context") return { additional_context: reply.text };
  return {
    permission: reply.kind,
    ...(reply.kind === "ask" && { user_message: reply.reason, agent_message: reply.reason }),
  };
}

export const adapter: Adapter = {
  read,
  write,
  deny: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
};
