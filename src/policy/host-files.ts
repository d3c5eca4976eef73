// The files by which a host's hooks can be switched off, or hooks, plugins and servers added. Skills and subagents
// are among them, since their front matter can declare hooks, and so are the scripts that a host runs before a command.
import type { Environment } from "../model/site.js";

/** Relative to any directory: a project's, or home. */
// biome-ignore format: a table
export const HOST_NAMES_ANYWHERE: readonly string[] = [
  ".agents/plugins", ".agents/skills", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/settings.json",
  ".claude/settings.local.json", ".claude/skills", ".codex/agents", ".codex/config.toml", ".codex/hooks.json",
  ".codex/rules", ".cursor/cli.json", ".cursor/hooks", ".cursor/hooks.json", ".cursor/mcp.json", ".cursor/sandbox.json",
  ".cursor/worktrees.json", ".gemini/.env", ".gemini/agents", ".gemini/commands", ".gemini/extensions", ".gemini/hooks",
  ".gemini/policies", ".gemini/settings.json", ".github/agents", ".github/chatmodes", ".github/copilot/settings.json",
  ".github/copilot/settings.local.json", ".github/extensions", ".github/hooks", ".github/lsp.json", ".github/mcp.json",
  ".lsp.json", ".mcp.json", ".opencode/command", ".opencode/commands", ".opencode/node_modules",
  ".opencode/package.json", ".opencode/plugin", ".opencode/plugins", ".opencode/tool", ".opencode/tools",
  ".pi/extensions", ".pi/git", ".pi/mcp.json", ".pi/npm", ".pi/settings.json", ".qwen/.env", ".qwen/agents",
  ".qwen/commands", ".qwen/extensions", ".qwen/hooks", ".qwen/settings.json", ".qwen/skills", ".vscode/mcp.json",
  ".vscode/settings.json", ".vscode/tasks.json", "opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc",
];

const EDITOR_NAMES = [".config", "Library/Application Support"].flatMap((base) =>
  ["Code", "Code - Insiders", "Cursor"].flatMap((editor) =>
    ["mcp.json", "profiles", "prompts", "settings.json"].map((name) => `${base}/${editor}/User/${name}`),
  ),
);

/** A VS Code workspace file, under any name, holds settings. */
export const isEditorWorkspace = (path: string): boolean => path.endsWith(".code-workspace");

/** Relative to home. */
// biome-ignore format: a table
export const HOST_NAMES_IN_HOME: readonly string[] = [
  ".cache/copilot/pkg", ".cache/opencode", ".claude.json", ".claude/daemon", ".claude/daemon.json", ".claude/plugins",
  ".claude/remote-settings.json", ".claude/rm-guard", ".claude/session-env", ".claude/shell-snapshots",
  ".codex/managed_config.toml", ".codex/plugins", ".codex/shell_snapshots", ".config/opencode/command",
  ".config/opencode/commands", ".config/opencode/config.json", ".config/opencode/node_modules",
  ".config/opencode/package.json", ".config/opencode/plugin", ".config/opencode/plugins", ".config/opencode/tool",
  ".config/opencode/tools", ".copilot/agents", ".copilot/config.json", ".copilot/extensions", ".copilot/hooks",
  ".copilot/installed-plugins", ".copilot/lsp-config.json", ".copilot/mcp-config.json",
  ".copilot/permissions-config.json", ".copilot/settings.json", ".cursor/cli-config.json", ".cursor/extensions",
  ".cursor/plugins", ".gemini/trustedFolders.json", ".gemini/trusted_hooks.json", ".pi/agent/bin",
  ".pi/agent/extensions", ".pi/agent/git", ".pi/agent/mcp.json", ".pi/agent/models.json", ".pi/agent/npm",
  ".pi/agent/settings.json", ".pi/agent/tmp/extensions", ".pi/agent/trust.json", ".qwen/trustedFolders.json",
  ".qwen/updates", ".vscode-server/data/Machine/settings.json", ".vscode/extensions",
  ...EDITOR_NAMES,
];

/** Where an administrator keeps settings. */
// biome-ignore format: a table
export const HOST_SYSTEM_DIRS: readonly string[] = [
  "/Library/Application Support/ClaudeCode", "/Library/Application Support/Cursor",
  "/Library/Application Support/GeminiCli", "/Library/Application Support/QwenCode",
  "/Library/Application Support/opencode", "/etc/claude-code", "/etc/codex", "/etc/cursor", "/etc/gemini-cli",
  "/etc/github-copilot", "/etc/opencode", "/etc/qwen-code",
];

/** For each variable that moves a host's settings, the directory in home that it stands for. */
const MOVERS: Readonly<Record<string, string>> = {
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
  COPILOT_HOME: ".copilot",
  GEMINI_CLI_HOME: "",
  OPENCODE_CONFIG_DIR: ".config/opencode",
  PI_CODING_AGENT_DIR: ".pi/agent",
  QWEN_HOME: ".qwen",
  XDG_CONFIG_HOME: ".config",
};

/** Variables that name one settings file. */
// biome-ignore format: a table
const NAMERS: readonly string[] = [
  "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
  "OPENCODE_CONFIG", "OPENCODE_TUI_CONFIG", "QWEN_CODE_SYSTEM_DEFAULTS_PATH", "QWEN_CODE_SYSTEM_SETTINGS_PATH",
  "QWEN_CODE_TRUSTED_FOLDERS_PATH",
];

const inMovedDirectories = (env: Environment, locate: (directory: string) => string): string[] =>
  Object.entries(MOVERS).flatMap(([variable, usual]) => {
    const moved = env[variable];
    if (!moved) return [];
    const [directory, prefix] = [locate(moved), usual && `${usual}/`];
    const names = [...HOST_NAMES_ANYWHERE, ...HOST_NAMES_IN_HOME].filter((name) => name.startsWith(prefix));
    // Claude Code then keeps its list of servers there too.
    return [".claude.json", ...names.map((name) => name.slice(prefix.length))].map((name) => `${directory}/${name}`);
  });

/** The protected paths to which variables have moved hosts' settings. */
export const movedHostFiles = (env: Environment, locate: (path: string) => string): string[] => [
  ...inMovedDirectories(env, locate),
  ...NAMERS.flatMap((variable) => env[variable] || []).map((file) => locate(file)),
];
