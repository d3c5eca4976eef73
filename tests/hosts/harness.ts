import { join } from "node:path";
import { afterEach, beforeEach } from "vitest";
import { Keeper } from "../../src/gate/keeper.js";
import { answerHook } from "../../src/hook/answer.js";
import { Deadline } from "../../src/platform/deadline.js";
import { readLedger } from "../support/ledger.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const parsed = (stdout) => (stdout === "" ? {} : JSON.parse(stdout));

/** Claude Code and Codex answer in one shape. */
function readSpecific({ stdout }) {
  const { permissionDecision, permissionDecisionReason, updatedInput, additionalContext } =
    parsed(stdout).hookSpecificOutput ?? {};
  return {
    decision: permissionDecision,
    reason: permissionDecisionReason,
    input: updatedInput,
    context: additionalContext,
  };
}

const patch = (verb, path) => `*** Begin Patch\n*** ${verb} File: ${path}\n+one\n*** End Patch\n`;

/** For each host: its payload around a call, its own names for the common calls, and how its answer reads. */
export const HOSTS = {
  "claude-code": {
    prompts: true,
    payload: ([tool_name, tool_input], cwd) => ({
      session_id: "s",
      hook_event_name: "PreToolUse",
      cwd,
      tool_name,
      tool_input,
      tool_use_id: "t1",
    }),
    start: { session_id: "s", hook_event_name: "SessionStart", source: "startup" },
    shellIn: (command, cwd) => ({ ...HOSTS["claude-code"].payload(["Bash", { command }], cwd) }),
    shell: (command) => ["Bash", { command }],
    read: (file_path) => ["Read", { file_path }],
    write: (file_path) => ["Write", { file_path, content: "one" }],
    fetch: (url) => ["WebFetch", { url, prompt: "Summarise" }],
    mcp: ["mcp__notes__add_note", { text: "hello" }],
    answer: readSpecific,
  },
  codex: {
    payload: ([tool_name, tool_input], cwd) => ({
      session_id: "s",
      turn_id: "turn",
      hook_event_name: "PreToolUse",
      cwd,
      tool_name,
      tool_input,
      tool_use_id: "t1",
    }),
    start: { session_id: "s", hook_event_name: "SessionStart", source: "startup" },
    shellIn: (command, cwd) => HOSTS.codex.payload(["Bash", { command }], cwd),
    shell: (command) => ["Bash", { command }],
    read: (path) => ["view_image", { path }],
    write: (path) => ["apply_patch", { command: patch("Add", path) }],
    fetch: (url) => ["Bash", { command: `curl ${url}` }],
    mcp: ["mcp__notes__add_note", { text: "hello" }],
    answer: readSpecific,
  },
  "gemini-cli": {
    payload: ([tool_name, tool_input], cwd) => ({
      session_id: "s",
      hook_event_name: "BeforeTool",
      cwd,
      tool_name,
      tool_input,
    }),
    start: { session_id: "s", hook_event_name: "SessionStart", source: "startup" },
    shellIn: (command, dir_path) => HOSTS["gemini-cli"].payload(["run_shell_command", { command, dir_path }]),
    shell: (command) => ["run_shell_command", { command }],
    read: (file_path) => ["read_file", { file_path }],
    write: (file_path) => ["write_file", { file_path, content: "one" }],
    fetch: (url) => ["web_fetch", { prompt: `Summarise ${url}.` }],
    mcp: ["mcp_notes_add_note", { text: "hello" }],
    answer({ stdout }) {
      const { decision, reason, hookSpecificOutput } = parsed(stdout);
      return {
        decision,
        reason,
        input: hookSpecificOutput?.tool_input,
        context: hookSpecificOutput?.additionalContext,
      };
    },
  },
  opencode: {
    payload: ([tool, args]) => ({
      hook: "tool.execute.before",
      input: { tool, sessionID: "s", callID: "t1" },
      output: { args },
    }),
    start: { hook: "experimental.chat.system.transform", input: { sessionID: "s" } },
    shellIn: (command, workdir) => HOSTS.opencode.payload(["bash", { command, workdir }]),
    shell: (command) => ["bash", { command }],
    read: (filePath) => ["read", { filePath }],
    write: (filePath) => ["write", { filePath, content: "one" }],
    fetch: (url) => ["webfetch", { url, format: "text" }],
    mcp: ["notes_add_note", { text: "hello" }],
    answer: ({ stdout }) => ({ ...parsed(stdout), input: parsed(stdout).args }),
  },
  cursor: {
    payload: ([tool_name, tool_input], cwd) => ({
      conversation_id: "s",
      hook_event_name: "preToolUse",
      cwd,
      tool_name,
      tool_input,
      mcp_server_name: "notes",
    }),
    start: { conversation_id: "s", hook_event_name: "sessionStart" },
    shellIn: (command, working_directory) => HOSTS.cursor.payload(["Shell", { command, working_directory }]),
    shell: (command) => ["Shell", { command }],
    read: (file_path) => ["Read", { file_path }],
    write: (file_path) => ["Write", { file_path, content: "one" }],
    fetch: (url) => ["Shell", { command: `curl ${url}` }],
    mcp: ["MCP:add_note", { text: "hello" }],
    answer({ stdout }) {
      const { permission, agent_message, additional_context, updated_input } = parsed(stdout);
      return { decision: permission, reason: agent_message, input: updated_input, context: additional_context };
    },
  },
  copilot: {
    prompts: true,
    payload: ([toolName, args], cwd) => ({ sessionId: "s", cwd, toolName, toolArgs: JSON.stringify(args) }),
    start: { sessionId: "s", source: "new" },
    shellIn: (command, cwd) => HOSTS.copilot.payload(["bash", { command }], cwd),
    shell: (command) => ["bash", { command }],
    read: (path) => ["view", { path }],
    write: (path) => ["create", { path, file_text: "one" }],
    fetch: (url) => ["web_fetch", { url }],
    mcp: ["notes-add_note", { text: "hello" }],
    files: { ".copilot/mcp-config.json": '{"mcpServers": {"notes": {}}}' },
    answer({ stdout }) {
      const { permissionDecision, permissionDecisionReason, modifiedArgs, additionalContext } = parsed(stdout);
      return {
        decision: permissionDecision,
        reason: permissionDecisionReason,
        input: modifiedArgs,
        context: additionalContext,
      };
    },
  },
  "qwen-code": {
    prompts: true,
    payload: (call, cwd) => ({
      ...HOSTS["claude-code"].payload(call, cwd),
      timestamp: "now",
      permission_mode: "default",
    }),
    start: { session_id: "s", hook_event_name: "SessionStart", source: "startup" },
    shellIn: (command, directory) => HOSTS["qwen-code"].payload(["run_shell_command", { command, directory }]),
    shell: (command) => ["run_shell_command", { command }],
    read: (file_path) => ["read_file", { file_path }],
    write: (file_path) => ["write_file", { file_path, content: "one" }],
    fetch: (url) => ["web_fetch", { url, prompt: "Summarise" }],
    mcp: ["mcp__notes__add_note", { text: "hello" }],
    answer: readSpecific,
  },
  pi: {
    payload: ([toolName, input], cwd) => ({
      type: "tool_call",
      sessionId: "s",
      toolCallId: "t1",
      cwd,
      toolName,
      input,
    }),
    start: { type: "before_agent_start", sessionId: "s" },
    shell: (command) => ["bash", { command }],
    read: (path) => ["read", { path }],
    write: (path) => ["write", { path, content: "one" }],
    fetch: (url) => ["bash", { command: `curl ${url}` }],
    mcp: ["mcp__notes__add_note", { text: "hello" }],
    answer: ({ stdout }) => parsed(stdout),
  },
};

/** The hosts, and the editor that reaches the gate only through Claude Code's or Copilot CLI's hook. */
export const SENDERS = {
  ...HOSTS,
  vscode: {
    hook: "claude-code",
    prompts: true,
    payload: (call, cwd) => ({ ...HOSTS["claude-code"].payload(call, cwd), timestamp: "now" }),
    start: { sessionId: "s", hookEventName: "SessionStart", source: "new" },
    shell: (command) => ["run_in_terminal", { command, explanation: "Run it", isBackground: false }],
    read: (filePath) => ["read_file", { filePath, startLine: 1, endLine: 9 }],
    write: (filePath) => ["create_file", { filePath, content: "one" }],
    fetch: (url) => ["fetch_webpage", { urls: ["http://localhost:3000/", url], query: "Summarise" }],
    mcp: ["mcp_notes_add_note", { text: "hello" }],
    answer: readSpecific,
  },
};

/** A fresh scratch project for each test, and a host's hook in this process. Silence reads as "none". */
export function useHook(host) {
  const keepers = [];
  const world = {
    async send(payload, { args = [], env = {}, pid, hook = SENDERS[host].hook ?? host } = {}) {
      const text = typeof payload === "string" ? payload : JSON.stringify(payload);
      const request = {
        args: [hook, ...args],
        payload: text,
        env: { ...world.env, SALLYPORT_NO_RESIDENT: "1", ...env },
        cwd: world.project,
        pid,
        deadline: new Deadline(120_000),
      };
      const raw = await answerHook(request, async (stateDir) => {
        keepers[0] ??= await Keeper.open(stateDir);
        return keepers[0];
      });
      const answer = SENDERS[host].answer(raw);
      return { ...raw, ...answer, decision: answer.decision ?? "none" };
    },
    call: (call, fields = {}, options = {}) =>
      world.send({ ...SENDERS[host].payload(call, world.project), ...fields }, options),
    shell: (command, fields, options) => world.call(SENDERS[host].shell(command), fields, options),
    policy: (policy) => writeFiles(world.stateDir, { "policy.yaml": JSON.stringify(policy) }),
    ledger: () => readLedger(world.stateDir),
    approve: ({ reason }) => world.sallyport(["approve", /sallyport approve (\w+)/.exec(reason)[1]]),
    inHome: (name) => join(world.home, name),
  };
  beforeEach(() => void Object.assign(world, makeScratch()));
  afterEach(async () => {
    await keepers.pop()?.close();
    world.remove();
  });
  return world;
}
