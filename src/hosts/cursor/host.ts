import { join } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import type { Host } from "../host.js";
import { BY_APPROVE } from "../inspection.js";
import { tableInstaller } from "../install/hook-table.js";
import { adapter } from "./adapter.js";

const configDir = (env: Environment): string => join(homeOf(env), ".cursor");

export const cursor: Host = {
  name: "cursor",
  title: "Cursor",
  untested: true,
  programs: ["cursor-agent", "cursor"],
  configDir,
  adapter,
  installer: tableInstaller({
    host: "cursor",
    file: (env) => join(configDir(env), "hooks.json"),
    guards: ["preToolUse"],
    notices: ["sessionStart"],
    item: ({ command, timeoutSeconds, guards }) => ({
      command,
      timeout: timeoutSeconds,
      ...(guards && { failClosed: true }),
    }),
    header: { version: 1 },
  }),
  inspection: {
    sandbox: () => "none",
    asks: BY_APPROVE,
    gaps: [],
    probe: (command, cwd) => ({ hook_event_name: "preToolUse", cwd, tool_name: "Shell", tool_input: { command } }),
  },
  servers: ({ root }, env) =>
    [join(root, ".cursor"), configDir(env)].map((directory) => [join(directory, "mcp.json"), "mcpServers"]),
};
