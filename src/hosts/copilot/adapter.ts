import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ToolCall } from "../../model/call.js";
import { textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, After, HookSetting, HostEvent, Reply, ShellTerms } from "../adapter.js";
import { hostArgv, optionValues } from "../ancestry.js";
import { commandsOf, type HostRule, matchesText } from "../host-rules.js";
import { directoryAt, inputAt, requiredText, unreadable } from "../payload.js";
import { projectRoot, serverNames, setBy } from "../settings.js";
import {
  type Counterpart,
  changesIn,
  foreign,
  mcpToolAmong,
  promptsUnlessPrinting,
  toolTable,
  translate,
} from "../translate.js";
import { copilotSettings, serverLists } from "./settings.js";

const PROGRAM = /(?:^|\/)copilot$/;

/** Its schema has only `paths`, and it obeys `path` too. */
const SEARCH: Counterpart = ["Grep", { path: "paths|path", no_ignore: "" }];

const TOOLS = toolTable({
  bash: ["Bash", { cwd: "" }, "shellId mode"],
  powershell: ["PowerShell"],
  view: ["Read", { file_path: "path" }],
  create: ["Write", { file_path: "path", content: "file_text" }],
  edit: ["Edit", { file_path: "path", old_string: "old_str", new_string: "new_str" }],
  grep: SEARCH,
  rg: SEARCH,
  glob: ["Glob", { path: "paths|path" }],
  web_fetch: ["WebFetch"],
  web_search: ["WebSearch"],
  task: ["Agent", { subagent_type: "agent_type" }, "name reasoning_effort context_tier mode"],
  skill: ["Skill"],
  ask_user: ["AskUserQuestion", {}, "question choices"],
  report_intent: ["TodoWrite", {}, "intent"],
  update_todo: ["TodoWrite"],
  read_bash: ["BashOutput", { task_id: "shellId" }],
  stop_bash: ["KillShell", { task_id: "shellId" }],
  list_bash: ["TaskList"],
  read_agent: ["TaskOutput", { task_id: "agent_id" }],
  list_agents: ["ListAgents", {}, "scope"],
  write_agent: ["SendMessage", { task_id: "agent_id" }, "agent_ids scope"],
  fetch_copilot_cli_documentation: ["ToolSearch"],
  // The session's own database and a read-only one of earlier sessions. Neither can attach or name a file.
  sql: ["TodoWrite"],
  session_store_sql: ["TodoRead", {}, "source"],
});

/** A patch comes as bare text, or in a field. */
function patchCall(payload: JsonObject, cwd: string): ToolCall {
  const text = textAt(payload, "toolArgs");
  const input = text?.trimStart().startsWith("***") ? { input: text } : inputAt(payload, "toolArgs");
  return translate(["apply_patch", { command: "input|patch|command" }], input, cwd);
}

const MAX_JOINED_WORDS = 64;

/** Its search takes `a b` for two paths, where those exist. Any run of the words may be one. */
function joinedPaths(payload: JsonObject, call: ToolCall): ToolCall[] {
  if (call.tool !== "Grep") return [];
  const { paths, path } = inputAt(payload, "toolArgs");
  const runs = textsAt([paths, path].flat()).flatMap((text) => {
    const words = text.split(/([\s,;"']+)/);
    if (words.length > 2 * MAX_JOINED_WORDS) throw unreadable("a search names too many paths in one text; give a list");
    return words.length === 1
      ? []
      : words.flatMap((_, start) =>
          words.slice(start).map((_word, more) => words.slice(start, start + more + 1).join("")),
        );
  });
  return [...new Set(runs)]
    .filter((run) => run !== "" && existsSync(resolve(call.cwd ?? "", run)))
    .map((run) => ({ ...call, input: { path: run, glob: textAt(call.input, "glob") } }));
}

function callIn(payload: JsonObject, { env }: HookSetting, startDir: string): ToolCall {
  const name = requiredText(payload, "toolName");
  const cwd = directoryAt(payload, "cwd", startDir);
  if (name === "apply_patch") return patchCall(payload, cwd);
  const counterpart =
    TOOLS.get(name) ??
    mcpToolAmong(["github-mcp-server", ...serverNames(serverLists(projectRoot(startDir), env))], "-", name) ??
    foreign(name);
  return translate(counterpart, inputAt(payload, "toolArgs"), cwd);
}

/** `--deny-tool 'shell(git push)'` denies every command that starts so. */
const deniedCommands = (argv: readonly string[]): HostRule[] =>
  optionValues(argv, "--deny-tool")
    .flatMap((list) => [...list.matchAll(/shell\((.+?)(?::\*)?\)(?=[\s,]|$)/g)])
    .map(([rule, start]) => ({
      decision: "deny",
      citation: `${rule} (--deny-tool)`,
      meets: (judged) => commandsOf(judged).some((words) => matchesText(`${start} *`, words.join(" "))),
    }));

/** Our sandbox cannot start inside Copilot CLI's own, and that one has not been tried. */
function shellTerms({ env, pid }: HookSetting, startDir: string): ShellTerms {
  const argv = hostArgv(pid, PROGRAM);
  const hasOwn = argv.includes("--sandbox") || setBy(copilotSettings(env, startDir), true, "sandbox", "enabled");
  return hasOwn ? { sandbox: "none" } : { sandbox: "own", rules: deniedCommands(argv) };
}

function resultIn(payload: JsonObject): After["result"] {
  const output = textAt(payload, "toolResult", "textResultForLlm") ?? textAt(payload, "error") ?? "";
  const code = /completed with exit code (\d+)>$/.exec(output)?.[1];
  return { output, exitCode: code === undefined ? undefined : Number(code) };
}

/** The payload does not name its event, so its fields must. */
function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const startDir = hook.startDir ?? hook.cwd;
  const session = textAt(payload, "parentAgentId") ?? textAt(payload, "sessionId");
  const origin = { session, startDir, subagent: textAt(payload, "agentType") };
  if (payload.toolName === undefined && payload.source !== undefined) return { ...origin, kind: "start" };
  const call = callIn(payload, hook, startDir);
  if (payload.toolResult !== undefined || payload.error !== undefined) {
    return { ...origin, kind: "after", call, result: resultIn(payload) };
  }
  const shell = call.tool === "Bash" ? shellTerms(hook, startDir) : undefined;
  return {
    ...origin,
    kind: "before",
    call,
    also: joinedPaths(payload, call),
    shell,
    ...(call.tool === "Read" && { redirectable: () => [] }),
    audience: () => promptsUnlessPrinting(hostArgv(hook.pid, PROGRAM)),
  };
}

function write(payload: JsonObject, reply: Reply): object {
  if (reply.kind === "context") return { additionalContext: reply.text };
  const { kind, reason } = reply;
  const changes = changesIn(reply, "path");
  return {
    permissionDecision: kind,
    permissionDecisionReason: reason,
    ...(changes && { modifiedArgs: { ...inputAt(payload, "toolArgs"), ...changes } }),
  };
}

export const adapter: Adapter = {
  read,
  write,
  deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
};
