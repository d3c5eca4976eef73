import { join } from "node:path";
import type { Host } from "../host.js";
import { allHooksDisabled } from "../inspection.js";
import { hookGroup, tableInstaller } from "../install/hook-table.js";
import { readSettings } from "../settings.js";
import { adapter } from "./adapter.js";
import { excludingSwitches, switchesFor } from "./env-files.js";
import { configDir, settingsFiles } from "./settings.js";

export const qwenCode: Host = {
  name: "qwen-code",
  title: "Qwen Code",
  aliases: ["qwen"],
  programs: ["qwen"],
  configDir,
  ignoreFile: ".qwenignore",
  adapter,
  installer: excludingSwitches(
    tableInstaller({
      host: "qwen-code",
      file: (env) => join(configDir(env), "settings.json"),
      guards: ["PreToolUse"],
      notices: ["PostToolUse", "PostToolUseFailure", "SessionStart"],
      // A time-out of 1000 or more is in milliseconds, in every release.
      item: ({ event, command, timeoutSeconds }) =>
        hookGroup(event, { name: "sallyport", command, timeout: timeoutSeconds * 1000 }),
      tolerates: "comments",
    }),
  ),
  inspection: {
    obstacles: (place) => [
      ...allHooksDisabled(readSettings(settingsFiles(place.env, place.startDir))),
      ...switchesFor(place),
    ],
    sandbox: () => "own",
    asks: "in Qwen Code's own prompt",
    skipsWith: ["--bare", "--safe-mode"],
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
