import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { expandHome } from "../../platform/paths.js";
import type { Host } from "../host.js";
import { allHooksDisabled, switchingVariables } from "../inspection.js";
import { hookGroup, tableInstaller } from "../install/hook-table.js";
import { readSettings } from "../settings.js";
import { adapter } from "./adapter.js";

const SYSTEM_DIRS = ["/etc/qwen-code", "/Library/Application Support/QwenCode"];

const configDir = (env: Environment): string => resolve(expandHome(env.QWEN_HOME || "~/.qwen", homeOf(env)));

/** The settings files for a session in `startDir`, the weakest first. */
const settingsFiles = (env: Environment, startDir: string): string[] => [
  ...SYSTEM_DIRS.map((directory) => join(directory, "system-defaults.json")),
  ...[configDir(env), join(startDir, ".qwen"), ...SYSTEM_DIRS].map((directory) => join(directory, "settings.json")),
];

export const qwenCode: Host = {
  name: "qwen-code",
  title: "Qwen Code",
  aliases: ["qwen"],
  programs: ["qwen"],
  configDir,
  ignoreFile: ".qwenignore",
  adapter,
  installer: tableInstaller({
    host: "qwen-code",
    file: (env) => join(configDir(env), "settings.json"),
    guards: ["PreToolUse"],
    notices: ["PostToolUse", "PostToolUseFailure", "SessionStart"],
    // A time-out of 1000 or more is in milliseconds, in every release.
    item: ({ event, command, timeoutSeconds }) =>
      hookGroup(event, { name: "sallyport", command, timeout: timeoutSeconds * 1000 }),
    tolerates: "comments",
  }),
  inspection: {
    obstacles: ({ env, startDir }) => [
      ...allHooksDisabled(readSettings(settingsFiles(env, startDir))),
      ...switchingVariables(env, "QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"),
    ],
    sandbox: () => "none",
    asks: "in Qwen Code's own prompt",
    gaps: ["an @file in your prompt", "a session started with --bare or --safe-mode"],
    probe: (command, cwd) => ({
      hook_event_name: "PreToolUse",
      cwd,
      tool_name: "run_shell_command",
      tool_input: { command },
    }),
  },
  servers: ({ root }, env) =>
    settingsFiles(env, root)
      .toReversed()
      .map((file) => [file, "mcpServers"]),
};
