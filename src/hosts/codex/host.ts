import { join } from "node:path";
import type { Host } from "../host.js";
import { blockingGroup, tableInstaller } from "../install/hook-table.js";
import { adapter } from "./adapter.js";
import { configDir, userConfigFile } from "./config.js";
import { inspection } from "./inspection.js";
import { readCodexRules } from "./rules.js";
import { ruleFilesIn, runnerRule, runnerRuleFile } from "./runner-rule.js";
import { trustIn } from "./trust.js";

export const codex: Host = {
  name: "codex",
  title: "Codex",
  reviewer: "auto-review",
  programs: ["codex"],
  configDir,
  adapter,
  installer: tableInstaller({
    host: "codex",
    file: (env) => join(configDir(env), "hooks.json"),
    guards: ["PreToolUse"],
    notices: ["PermissionRequest", "PostToolUse", "SessionStart"],
    item: blockingGroup,
  }),
  trust: { file: userConfigFile, addition: trustIn },
  companion: { file: runnerRuleFile, addition: runnerRule },
  inspection,
  rules: {
    folder: ".codex",
    files: ruleFilesIn,
    starlark: (text, { home }) => ({ rules: readCodexRules(text, home) }),
  },
  servers: ({ root }, env) =>
    [join(root, ".codex/config.toml"), userConfigFile(env)].map((file) => [file, "mcp_servers"]),
};
