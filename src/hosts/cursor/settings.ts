import { join } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import type { ServerList } from "../host.js";
import { tableInstaller } from "../install/hook-table.js";
import { readText } from "../settings.js";

export const configDir = (env: Environment): string => join(homeOf(env), ".cursor");

export const installer = tableInstaller({
  host: "cursor",
  file: (env) => join(configDir(env), "hooks.json"),
  guards: ["preToolUse", "beforeMCPExecution"],
  notices: ["sessionStart"],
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
