// Written from Cursor's documentation, and never run against Cursor.

import { textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, Before, HookSetting, HostCall, HostEvent, Reply } from "../adapter.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { serverNames } from "../settings.js";
import { mcpTool, toolTable, translate } from "../translate.js";
import { deniedCommands, isHooked, serverLists } from "./settings.js";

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

/** Cursor gets a rewrite only where it will show us the command again as it starts it. */
function shellFields(
  payload: JsonObject,
  { env }: HookSetting,
  startDir: string,
  isLast: boolean,
): Pick<Before, "shell" | "namesDirectory" | "showing"> {
  const isFirst = !isLast && isHooked(env, "beforeShellExecution");
  const named = textAt(payload, "tool_input", "working_directory") ?? textAt(payload, "tool_input", "cwd");
  return {
    shell: {
      sandbox: "none",
      runner: { reachedBy: isFirst ? "either" : "agent", rules: deniedCommands(env, startDir) },
    },
    namesDirectory: (isLast ? textAt(payload, "cwd") : named) !== undefined,
    showing: isLast ? "last" : isFirst ? "first" : undefined,
  };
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
    ...(made.call.tool === "Bash" && shellFields(payload, hook, startDir, event === "beforeShellExecution")),
    audience: () => ({ ask, unattended: false }),
  });
  switch (event) {
    case "sessionStart":
      return { ...origin, kind: "start", sendsRunner: !isHooked(hook.env, "beforeShellExecution") };
    case "postToolUse":
    case "postToolUseFailure":
      if (textAt(payload, "tool_name")?.startsWith("MCP:")) return undefined;
      return { ...origin, kind: "after", ...toolCall(payload, cwd), id: textAt(payload, "tool_use_id") };
    case "beforeShellExecution":
      return before({ call: { tool: "Bash", input: { command: payload.command }, cwd } }, "prompted");
    case "beforeReadFile":
      return before({ call: { tool: "Read", input: { file_path: payload.file_path }, cwd } });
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

function write(payload: JsonObject, reply: Reply): object {
  if (reply.kind === "context") return { additional_context: reply.text };
  return {
    permission: reply.kind,
    ...(reply.kind === "ask" && { user_message: reply.reason, agent_message: reply.reason }),
    ...(reply.command !== undefined && {
      updated_input: { ...inputAt(payload, "tool_input"), command: reply.command },
    }),
  };
}

export const adapter: Adapter = {
  read,
  write,
  deny: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
};
