import type { Host } from "../host.js";
import { adapter } from "./adapter.js";
import { inspection } from "./inspection.js";
import { installer } from "./installer.js";
import { configDir, configFilesIn } from "./settings.js";

export const opencode: Host = {
  name: "opencode",
  title: "opencode",
  programs: ["opencode"],
  configDir,
  adapter,
  installer,
  inspection,
  servers: ({ root }, env) => [configDir(env), root].flatMap(configFilesIn).map((file) => [file, "mcp"]),
};
