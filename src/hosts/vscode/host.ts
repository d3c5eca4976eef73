// VS Code's agent runs the hooks that are installed for Claude Code and Copilot CLI, and has none of its own here.
// Written from its documentation and source, and never run against it.
import { join } from "node:path";
import { searchFor } from "../../analysis/glob-search.js";
import type { ToolCall } from "../../model/call.js";
import { textAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { HookSetting, HostEvent } from "../adapter.js";
import type { Guest } from "../host.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { serverNames } from "../settings.js";
import {
  type Counterpart,
  claudeDenial,
  claudeReply,
  mcpToolAmong,
  toolTable,
  translate,
  withoutRewrite,
} from "../translate.js";

const SHELL: Counterpart = ["Bash", { cwd: "" }, "goal mode"];
const CREATE: Counterpart = ["Write", { file_path: "filePath|path" }];

const TOOLS = toolTable({
  run_in_terminal: SHELL,
  runTerminalCommand: SHELL,
  read_file: ["Read", { file_path: "filePath" }],
  view_image: ["Read", { file_path: "filePath" }],
  create_file: CREATE,
  createFile: CREATE,
  create_directory: ["Write", { file_path: "dirPath" }],
  editFiles: ["Edit", { file_path: "files" }],
  insert_edit_into_file: ["Edit", { file_path: "filePath", new_string: "code" }],
  replace_string_in_file: ["Edit", { file_path: "filePath", old_string: "oldString", new_string: "newString" }],
  multi_replace_string_in_file: ["MultiEdit", { file_path: "filePaths" }],
  edit_notebook_file: ["NotebookEdit", { notebook_path: "filePath", new_source: "newCode" }],
  apply_patch: ["apply_patch", { command: "input" }],
  list_dir: ["LS"],
  file_search: ["Glob"],
  grep_search: ["Grep", { no_ignore: "includeIgnoredFiles" }, "includePattern"],
  semantic_search: ["Grep"],
  fetch_webpage: ["WebFetch", { url: "urls" }],
  runSubagent: ["Agent", { subagent_type: "agentName" }],
  manage_todo_list: ["TodoWrite", { todos: "todoList" }],
  get_terminal_output: ["BashOutput"],
  get_errors: ["TaskOutput"],
});

/** Brings the paths that two tools keep inside other values to the top. */
function flattened(name: string, input: JsonObject): JsonObject {
  const { replacements, ...rest } = input;
  if (name === "multi_replace_string_in_file" && Array.isArray(replacements)) {
    return { ...rest, edits: replacements, filePaths: replacements.map((each) => textAt(each, "filePath")) };
  }
  const pattern = name === "grep_search" ? textAt(input, "includePattern") : undefined;
  return pattern === undefined ? input : { ...input, ...searchFor(pattern) };
}

const servers: Guest["servers"] = ({ root }) => [[join(root, ".vscode/mcp.json"), "servers"]];

function callIn(payload: JsonObject, root: string): ToolCall {
  const name = requiredText(payload, "tool_name");
  const [, mcp] = /^mcp_([^_].*)$/s.exec(name) ?? [];
  const known = (tool: string): string[] => [...serverNames(servers({ root, home: "" }, {})), tool.split("_")[0] ?? ""];
  const counterpart = TOOLS.get(name) ?? (mcp === undefined ? undefined : mcpToolAmong(known(mcp), "_", mcp)) ?? [name];
  return translate(counterpart, flattened(name, inputAt(payload, "tool_input")), root);
}

/** Its releases have spelt the common fields in two ways. */
const eventOf = (payload: JsonObject): string | undefined =>
  textAt(payload, "hook_event_name") ?? textAt(payload, "hookEventName");

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = eventOf(payload) ?? "";
  const startDir = hook.startDir ?? directoryAt(payload, "cwd", hook.cwd);
  const origin = { session: textAt(payload, "session_id") ?? textAt(payload, "sessionId"), startDir };
  if (event === "SessionStart") return { ...origin, kind: "start", sendsRunner: true };
  if (event !== "PreToolUse" && event !== "PostToolUse") return ignoreEvent(payload, event);
  const made = { ...origin, call: callIn(payload, startDir), id: textAt(payload, "tool_use_id") };
  if (event === "PostToolUse") return { ...made, kind: "after", showsNotice: true };
  const shell = made.call.tool === "Bash" && { shell: withoutRewrite(), namesDirectory: false };
  return { ...made, kind: "before", ...shell, audience: () => ({ ask: "prompted", unattended: false }) };
}

export const vscode: Guest = {
  name: "vscode",
  adapter: {
    read,
    write: (payload, reply) => claudeReply(eventOf(payload), reply),
    deny: (reason) => claudeDenial(reason),
  },
  servers,
  // Claude Code's payloads have no time, and Copilot CLI's name no event.
  sends: (payload) =>
    eventOf(payload) !== undefined &&
    (TOOLS.has(textAt(payload, "tool_name") ?? "") ||
      payload.hookEventName !== undefined ||
      (payload.timestamp !== undefined && payload.permission_mode === undefined)),
};
