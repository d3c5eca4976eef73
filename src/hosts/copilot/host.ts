import { join } from "node:path";
import type { Host } from "../host.js";
import { allHooksDisabled } from "../inspection.js";
import { tableInstaller } from "../install/hook-table.js";
import { setBy } from "../settings.js";
import { adapter } from "./adapter.js";
import { configDir, copilotSettings, serverLists } from "./settings.js";

export const copilot: Host = {
  name: "copilot",
  title: "GitHub Copilot CLI",
  aliases: ["copilot-cli", "github-copilot"],
  hasGuests: true,
  programs: ["copilot"],
  configDir,
  adapter,
  installer: tableInstaller({
    host: "copilot",
    file: (env) => join(configDir(env), "hooks/sallyport.json"),
    guards: ["preToolUse"],
    notices: ["postToolUse", "postToolUseFailure", "sessionStart"],
    item: ({ command, timeoutSeconds }) => ({ type: "command", bash: command, timeoutSec: timeoutSeconds }),
    header: { version: 1 },
  }),
  inspection: {
    obstacles: ({ env, startDir }) => allHooksDisabled(copilotSettings(env, startDir)),
    sandbox: ({ env, startDir }) =>
      setBy(copilotSettings(env, startDir), true, "sandbox", "enabled") ? "none" : "own",
    asks: "in Copilot CLI's own prompt",
    gaps: ["an @file in your prompt"],
    probe: (command, cwd) => ({ cwd, toolName: "bash", toolArgs: { command } }),
  },
  servers: ({ root }, env) => serverLists(root, env),
};
