import { join } from "node:path";
import type { Host } from "../host.js";
import { blockingGroup, tableInstaller } from "../install/hook-table.js";
import { adapter } from "./adapter.js";
import { inspection } from "./inspection.js";
import { claudeRemarks, readClaudeSettings } from "./rules.js";
import { configDir, userSettingsFile } from "./settings.js";

export const claudeCode: Host = {
  name: "claude-code",
  title: "Claude Code",
  aliases: ["claude"],
  reviewer: "auto mode",
  hasGuests: true,
  programs: ["claude"],
  configDir,
  ignoreFile: ".claudeignore",
  adapter,
  installer: tableInstaller({
    host: "claude-code",
    file: userSettingsFile,
    guards: ["PreToolUse", "PreSkillShellCommand"],
    notices: ["PostToolUse", "PostToolUseFailure", "SessionStart"],
    item: blockingGroup,
    tolerates: "byte order mark",
  }),
  inspection,
  rules: {
    folder: ".claude",
    files: (directory) => [join(directory, "settings.json"), join(directory, "settings.local.json")],
    json: (settings, anchors) => ({ rules: readClaudeSettings(settings, anchors), remarks: claudeRemarks(settings) }),
  },
  servers({ home, root }, env) {
    const state = join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
    return [
      [state, "projects", root, "mcpServers"],
      [join(root, ".mcp.json"), "mcpServers"],
      [state, "mcpServers"],
    ];
  },
};
