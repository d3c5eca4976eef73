import { numberAt, textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, After, HookSetting, HostEvent } from "../adapter.js";
import { hostArgv } from "../ancestry.js";
import { permissionRules } from "../claude-code/terms.js";
import type { HostRule } from "../host-rules.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { readSettings } from "../settings.js";
import {
  type Counterpart,
  claudeDenial,
  claudeReply,
  foreign,
  otherReadings,
  promptsUnlessPrinting,
  toolTable,
  translate,
  withoutRewrite,
} from "../translate.js";
import { settingsFiles } from "./settings.js";

const PROGRAM = /(?:^|\/)qwen$|\/qwen-code\/cli[\w-]*\.js$/;

const SHELL: Counterpart = ["Bash", { cwd: "directory" }];

const TOOLS = toolTable({
  run_shell_command: SHELL,
  monitor: SHELL,
  read_file: ["Read", { file_path: "file_path|absolute_path" }],
  zoom_image: ["Read"],
  write_file: ["Write"],
  edit: ["Edit"],
  notebook_edit: ["NotebookEdit"],
  glob: ["Glob"],
  grep_search: ["Grep", { no_ignore: "" }],
  list_directory: ["LS", {}, "ignore"],
  web_fetch: ["WebFetch", {}, "format"],
  web_search: ["WebSearch"],
  agent: ["Agent", {}, "fork_turns fork_tools fork_profile"],
  skill: ["Skill"],
  todo_write: ["TodoWrite"],
  ask_user_question: ["AskUserQuestion"],
  enter_plan_mode: ["EnterPlanMode"],
  exit_plan_mode: ["ExitPlanMode"],
  tool_search: ["ToolSearch"],
  list_agents: ["ListAgents"],
  send_message: ["SendMessage"],
  task_create: ["TaskCreate"],
  task_update: ["TaskUpdate"],
  task_list: ["TaskList"],
  task_stop: ["TaskStop"],
  get_goal: ["TodoRead"],
  update_goal: ["TodoWrite", {}, "status blockerKind"],
  report_findings: ["ReportFindings"],
  structured_output: ["StructuredOutput"],
});

/** Qwen Code takes a backslash before a shell's special character in a path for an escape. */
const unescaped = (path: string): string[] => [path.replace(/\\([^\w./\\])/g, "$1")];

const respelt = (rule: string): string =>
  rule.replace(/^(?:Shell|ShellTool|run_shell_command)\b/, "Bash").replace(/^(Bash\([^*]*)\)$/, "$1 *)");

/** A rule without a star also holds for the command with further words. `tools.exclude` is the older list of denies. */
function hostRules({ env }: HookSetting, startDir: string): HostRule[] {
  const all = readSettings(settingsFiles(env, startDir)).flatMap((settings) => [
    settings,
    { ...settings, data: { permissions: { deny: textsAt(settings.data, "tools", "exclude") } } },
  ]);
  return permissionRules(all, env, "Bash", respelt);
}

function resultIn(payload: JsonObject): After["result"] {
  const output = textAt(payload, "tool_response", "llmContent") ?? textAt(payload, "error") ?? "";
  const code = /\nExit Code: (\d+)\nSignal: .*\nProcess Group PGID: .*$/.exec(output)?.[1];
  return {
    output,
    exitCode: code === undefined ? undefined : Number(code),
    durationMs: numberAt(payload, "duration_ms"),
  };
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = requiredText(payload, "hook_event_name");
  const root = directoryAt(payload, "cwd", hook.startDir ?? hook.cwd);
  const origin = {
    session: textAt(payload, "session_id"),
    startDir: hook.startDir ?? (hook.env.QWEN_PROJECT_DIR || root),
    subagentId: textAt(payload, "agent_id"),
  };
  if (event === "SessionStart") return { ...origin, kind: "start", sendsRunner: true };
  if (!["PreToolUse", "PostToolUse", "PostToolUseFailure"].includes(event)) return ignoreEvent(payload, event);

  const name = requiredText(payload, "tool_name");
  const counterpart = TOOLS.get(name) ?? (name.startsWith("mcp__") ? [name] : foreign(name));
  const call = translate(counterpart, inputAt(payload, "tool_input"), root);
  const made = { ...origin, call, id: textAt(payload, "tool_use_id") };
  if (event !== "PreToolUse") return { ...made, kind: "after", result: resultIn(payload) };
  return {
    ...made,
    kind: "before",
    also: TOOLS.has(name) ? otherReadings(call, unescaped) : [],
    // Its documentation offers `updatedInput`, and it runs the original command all the same.
    shell: call.tool === "Bash" ? withoutRewrite(hostRules(hook, origin.startDir)) : undefined,
    audience: () => promptsUnlessPrinting(hostArgv(hook.pid, PROGRAM)),
  };
}

export const adapter: Adapter = {
  read,
  write: (payload, reply) => claudeReply(payload.hook_event_name, reply),
  deny: (reason) => claudeDenial(reason),
};
