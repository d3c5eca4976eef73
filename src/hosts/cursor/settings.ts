import { join } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { permissionRules } from "../claude-code/terms.js";
import type { ServerList } from "../host.js";
import type { HostRule } from "../host-rules.js";
import { tableInstaller } from "../install/hook-table.js";
import { readSettings, readText } from "../settings.js";

export const configDir = (env: Environment): string => join(homeOf(env), ".cursor");

export const installer = tableInstaller({
  host: "cursor",
  file: (env) => join(configDir(env), "hooks.json"),
  guards: ["preToolUse", "beforeShellExecution", "beforeMCPExecution"],
  notices: ["postToolUse", "postToolUseFailure", "sessionStart"],
  item: ({ command, timeoutSeconds, guards }) => ({
    command,
    timeout: timeoutSeconds,
    ...(guards && { failClosed: true }),
  }),
  header: { version: 1 },
});

/** Whether our hook for Cursor gets every call of this event. */
export function isHooked(env: Environment, event: string): boolean {
  const text = readText(installer.file(env)) ?? "";
  return (
    installer.objection(text) === undefined &&
    installer.hooksIn(text).some((hook) => hook.event === event && !hook.matcher && / hook cursor\b/.test(hook.command))
  );
}

export const serverLists = (root: string, env: Environment): ServerList[] =>
  [join(root, ".cursor"), configDir(env)].map((directory) => [join(directory, "mcp.json"), "mcpServers"]);

/** In its command line's settings, `Shell(rm)` names a program, and `Shell(git:push*)` its arguments too. */
export const deniedCommands = (env: Environment, root: string): HostRule[] =>
  permissionRules(
    readSettings([join(configDir(env), "cli-config.json"), join(root, ".cursor/cli.json")]),
    env,
    "Bash",
    (rule) => rule.replace(/^Shell\(([^:]*):?(.*)\)$/, (_all, program, rest) => `Bash(${program} ${rest || "*"})`),
  );
