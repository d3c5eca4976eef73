// Written from GitHub Copilot CLI's documentation, and never run against it.
import type { ToolCall } from "../../model/call.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, HookSetting, HostEvent, Reply } from "../adapter.js";
import { textAt } from "../data.js";
import { directoryAt, inputAt, requiredText } from "../payload.js";
import { type Counterpart, foreign, searchCall, shellCall, translate, UNTRIED } from "../translate.js";

const TOOLS: ReadonlyMap<string, Counterpart> = new Map<string, Counterpart>([
  ["powershell", ["PowerShell"]],
  ["view", ["Read", { file_path: "path" }]],
  ["create", ["Write", { file_path: "path", content: "file_text" }]],
  ["edit", ["Edit", { file_path: "path", old_string: "old_str", new_string: "new_str" }]],
  ["glob", ["Glob"]],
  ["web_fetch", ["WebFetch"]],
  ["web_search", ["WebSearch"]],
  ["task", ["Agent", { subagent_type: "agent_type" }]],
  ["skill", ["Skill"]],
  ["ask_user", ["AskUserQuestion"]],
  ["report_intent", ["TodoWrite"]],
  ["update_todo", ["TodoWrite"]],
  ["read_bash", ["BashOutput"]],
  ["stop_bash", ["KillShell"]],
]);

/** A patch comes as bare text, or in a field. */
function patchIn(payload: JsonObject): unknown {
  const text = textAt(payload, "toolArgs");
  if (text?.trimStart().startsWith("***")) return text;
  const input = inputAt(payload, "toolArgs");
  return input.input ?? input.patch ?? input.command;
}

function callIn(payload: JsonObject, cwd: string): ToolCall {
  const name = requiredText(payload, "toolName");
  if (name === "apply_patch") return { tool: name, input: { command: patchIn(payload) }, cwd };
  const input = inputAt(payload, "toolArgs");
  if (name === "bash") return shellCall(input.command, cwd);
  if (name === "grep") return searchCall({ glob: "glob", no_ignore: "" }, input, cwd);
  return translate(TOOLS.get(name) ?? foreign(name), input, cwd);
}

/** The payload does not name its event, so its fields must. */
function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const startDir = hook.startDir ?? hook.cwd;
  const origin = { session: textAt(payload, "sessionId"), startDir };
  if (payload.toolName === undefined && payload.source !== undefined) return { ...origin, kind: "start" };
  const call = callIn(payload, directoryAt(payload, "cwd", startDir));
  if (payload.toolResult !== undefined || payload.error !== undefined) return { ...origin, kind: "after", call };
  const shell = call.tool === "Bash" ? UNTRIED : undefined;
  return { ...origin, kind: "before", call, shell, audience: () => ({ ask: "prompted", unattended: false }) };
}

function write(_payload: JsonObject, reply: Reply): object {
  if (reply.kind === "context") return { additionalContext: reply.text };
  return { permissionDecision: reply.kind, permissionDecisionReason: reply.reason };
}

export const adapter: Adapter = {
  read,
  write,
  deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
};
