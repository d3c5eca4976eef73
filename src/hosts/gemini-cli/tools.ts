import type { Counterpart } from "../translate.js";

const SEARCH: Counterpart = ["Grep", { path: "dir_path", glob: "include_pattern" }, "exclude_pattern"];

/** The tools whose calls need only other names. Imported rules must use the same ones. */
export const TOOLS: ReadonlyMap<string, Counterpart> = new Map<string, Counterpart>([
  ["run_shell_command", ["Bash", { cwd: "dir_path" }]],
  ["grep_search", SEARCH],
  ["search_file_content", SEARCH],
  ["read_file", ["Read"]],
  ["write_file", ["Write"]],
  ["replace", ["Edit", {}, "instruction"]],
  ["glob", ["Glob", { path: "dir_path" }]],
  ["list_directory", ["LS", { path: "dir_path" }, "ignore"]],
  ["google_web_search", ["WebSearch"]],
  ["invoke_agent", ["Agent", { subagent_type: "agent_name" }]],
  ["complete_task", ["StructuredOutput"]],
  ["activate_skill", ["Skill", { skill: "name" }]],
  ["ask_user", ["AskUserQuestion"]],
  ["enter_plan_mode", ["EnterPlanMode"]],
  ["exit_plan_mode", ["ExitPlanMode"]],
  ["write_todos", ["TodoWrite"]],
  ["update_topic", ["TodoWrite", {}, "strategic_intent"]],
  ["get_internal_docs", ["ToolSearch", { query: "path" }]],
  ["list_background_processes", ["TaskList"]],
  ["read_background_output", ["TaskOutput"]],
  ["tracker_create_task", ["TaskCreate"]],
  ["tracker_update_task", ["TaskUpdate"]],
  ["tracker_add_dependency", ["TaskUpdate"]],
  ["tracker_get_task", ["TaskGet"]],
  ["tracker_list_tasks", ["TaskList"]],
  ["tracker_visualize", ["TaskList"]],
  ["list_mcp_resources", ["ListMcpResourcesTool"]],
  ["read_mcp_resource", ["ReadMcpResourceTool"]],
]);
