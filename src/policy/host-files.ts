// The files by which a host's hooks can be switched off, or hooks, plugins and servers added. Skills and subagents
// are among them, since their front matter can declare hooks.
import type { Environment } from "../model/site.js";

/** Relative to any directory: a project's, or home. */
// biome-ignore format: a table
export const HOST_NAMES_ANYWHERE: readonly string[] = [
  ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/settings.json", ".claude/settings.local.json",
  ".claude/skills", ".codex/config.toml", ".codex/hooks.json", ".codex/rules", ".cursor/cli.json", ".cursor/hooks",
  ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/extensions", ".gemini/policies", ".gemini/settings.json",
  ".github/agents", ".github/copilot/settings.json", ".github/copilot/settings.local.json", ".github/extensions",
  ".github/hooks", ".github/lsp.json", ".github/mcp.json", ".mcp.json", ".opencode/package.json", ".opencode/plugin",
  ".opencode/plugins", ".opencode/tool", ".opencode/tools", ".pi/extensions", ".pi/git", ".pi/mcp.json", ".pi/npm",
  ".pi/settings.json", ".qwen/agents", ".qwen/extensions", ".qwen/hooks", ".qwen/settings.json", ".qwen/skills",
  ".vscode/mcp.json", ".vscode/settings.json", ".vscode/tasks.json", "opencode.json", "opencode.jsonc",
];

/** Relative to home. */
// biome-ignore format: a table
export const HOST_NAMES_IN_HOME: readonly string[] = [
  ".cache/copilot/pkg", ".claude.json", ".claude/plugins", ".codex/plugins", ".config/Code/User/settings.json",
  ".config/opencode/config.json", ".config/opencode/package.json", ".config/opencode/plugin",
  ".config/opencode/plugins", ".config/opencode/tool", ".config/opencode/tools", ".copilot/agents",
  ".copilot/config.json", ".copilot/extensions", ".copilot/hooks", ".copilot/installed-plugins",
  ".copilot/lsp-config.json", ".copilot/mcp-config.json", ".copilot/permissions-config.json",
  ".copilot/settings.json", ".cursor/cli-config.json", ".cursor/plugins", ".gemini/trustedFolders.json",
  ".pi/agent/bin", ".pi/agent/extensions", ".pi/agent/git", ".pi/agent/mcp.json", ".pi/agent/models.json",
  ".pi/agent/npm", ".pi/agent/settings.json", ".pi/agent/trust.json", ".qwen/trustedFolders.json", ".qwen/updates",
  "Library/Application Support/Code/User/settings.json",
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

/** The protected paths in the directories to which variables have moved hosts' settings. */
export const movedHostFiles = (env: Environment, locate: (directory: string) => string): string[] =>
  Object.entries(MOVERS).flatMap(([variable, usual]) => {
    const moved = env[variable];
    if (!moved) return [];
    const [directory, prefix] = [locate(moved), usual && `${usual}/`];
    const names = [...HOST_NAMES_ANYWHERE, ...HOST_NAMES_IN_HOME].filter((name) => name.startsWith(prefix));
    // Claude Code then keeps its list of servers there too.
    return [".claude.json", ...names.map((name) => name.slice(prefix.length))].map((name) => `${directory}/${name}`);
  });
