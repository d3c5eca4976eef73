import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import type { Host } from "../host.js";
import { tableInstaller } from "../install/hook-table.js";
import { adapter } from "./adapter.js";

const configDir = (env: Environment): string => resolve(env.COPILOT_HOME || join(homeOf(env), ".copilot"));

export const copilot: Host = {
  name: "copilot",
  title: "GitHub Copilot CLI",
  aliases: ["copilot-cli", "github-copilot"],
  untested: true,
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
    sandbox: () => "none",
    asks: "in Copilot CLI's own prompt",
    gaps: [],
    probe: (command, cwd) => ({ cwd, toolName: "bash", toolArgs: { command } }),
  },
  servers: ({ root }, env) => [
    [join(configDir(env), "mcp-config.json"), "mcpServers"],
    [join(root, ".vscode/mcp.json"), "servers"],
  ],
};
