// Written from Cursor's documentation, and never run against Cursor.
import type { JsonObject } from "../../model/json.js";
import type { Adapter, HookSetting, HostCall, HostEvent, Reply } from "../adapter.js";
import { textAt, textsAt } from "../data.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { serverNames } from "../settings.js";
import { mcpTool, NO_REWRITE, toolTable, translate } from "../translate.js";
import { isHooked, serverLists } from "./settings.js";

const FILE = { file_path: "file_path|path" };

/** Its other tools have Claude Code's names. */
const TOOLS = toolTable({
  Shell: ["Bash", { cwd: "working_directory|cwd" }],
  Read: ["Read", FILE],
  Write: ["Write", { ...FILE, content: "content|contents" }],
  Edit: ["Edit", FILE],
  Grep: ["Grep", { path: "file_path|path" }],
});

/** Where the payload does not name the server, the call is judged as that tool of each server that is configured. */
function mcpCall(payload: JsonObject, { env }: HookSetting, startDir: string, cwd: string): HostCall {
  const [name, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  const named = textAt(payload, "mcp_server_name");
  const servers = named ? [named] : [...new Set(serverNames(serverLists(startDir, env)))];
  const [call = { tool: `MCP:${name.replace(/^MCP:/, "")}`, input, cwd }, ...also] = servers.map((server) =>
    translate(mcpTool(server, name.replace(/^MCP:/, "")), input, cwd),
  );
  return { call, also };
}

function toolCall(payload: JsonObject, cwd: string): HostCall {
  const [name, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  if (name !== "Delete") return { call: translate(TOOLS.get(name) ?? [name], input, cwd) };
  const path = requiredText(input, input.file_path === undefined ? "path" : "file_path");
  const command = `*** Begin Patch\n*** Delete File: ${path}\n*** End Patch`;
  return { call: { tool: "apply_patch", input: { ...input, command }, cwd } };
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  // Under Claude Code's hooks an event may have that host's spelling.
  const named = textAt(payload, "hook_event_name")?.replace(/^./, (letter) => letter.toLowerCase());
  const event = named ?? (payload.command ? "beforeShellExecution" : "preToolUse");
  const [root, ...addedDirs] = textsAt(payload, "workspace_roots");
  const startDir = hook.startDir ?? root ?? (hook.env.CURSOR_PROJECT_DIR || hook.cwd);
  const origin = { session: textAt(payload, "conversation_id"), startDir, addedDirs };
  const cwd = directoryAt(payload, "cwd", startDir);
  const before = (made: HostCall, ask: "prompted" | "unsupported" = "unsupported"): HostEvent => ({
    ...origin,
    kind: "before",
    ...made,
    id: textAt(payload, "tool_use_id"),
    shell: made.call.tool === "Bash" ? NO_REWRITE : undefined,
    audience: () => ({ ask, unattended: false }),
  });
  switch (event) {
    case "sessionStart":
      return { ...origin, kind: "start" };
    case "postToolUse":
    case "postToolUseFailure":
      return undefined;
    case "beforeShellExecution":
      return before({ call: { tool: "Bash", input: { command: payload.command }, cwd } }, "prompted");
    case "beforeMCPExecution":
      return before(mcpCall(payload, hook, startDir, cwd));
    case "preToolUse":
      if (!textAt(payload, "tool_name")?.startsWith("MCP:")) return before(toolCall(payload, cwd));
      // The event that follows names the server.
      return isHooked(hook.env, "beforeMCPExecution") ? undefined : before(mcpCall(payload, hook, startDir, cwd));
    default:
      return ignoreEvent(payload, event);
  }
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
