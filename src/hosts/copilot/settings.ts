import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import type { ServerList } from "../host.js";
import { projectRoot, readSettings, type Settings } from "../settings.js";

export const configDir = (env: Environment): string => resolve(env.COPILOT_HOME || join(homeOf(env), ".copilot"));

/** Every source of settings for a session in `startDir`, the weakest first. */
export const copilotSettings = (env: Environment, startDir: string): Settings[] =>
  readSettings([
    ...["config.json", "settings.json"].map((name) => join(configDir(env), name)),
    ...[".claude", ".github/copilot"].flatMap((folder) =>
      ["settings.json", "settings.local.json"].map((name) => join(projectRoot(startDir), folder, name)),
    ),
  ]);

export const serverLists = (root: string, env: Environment): ServerList[] =>
  [join(root, ".mcp.json"), join(root, ".github/mcp.json"), join(configDir(env), "mcp-config.json")].map((file) => [
    file,
    "mcpServers",
  ]);
