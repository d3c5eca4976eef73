import { join } from "node:path";
import type { Host } from "../host.js";
import { hookGroup, tableInstaller } from "../install/hook-table.js";
import { filesIn } from "../settings.js";
import { adapter } from "./adapter.js";
import { inspection } from "./inspection.js";
import { readGeminiPolicy, readGeminiSettings } from "./rules.js";
import { configDir } from "./settings.js";

export const geminiCli: Host = {
  name: "gemini-cli",
  title: "Gemini CLI",
  aliases: ["gemini"],
  programs: ["gemini"],
  configDir,
  ignoreFile: ".geminiignore",
  adapter,
  installer: tableInstaller({
    host: "gemini-cli",
    file: (env) => join(configDir(env), "settings.json"),
    guards: ["BeforeTool"],
    notices: ["AfterTool", "BeforeAgent", "SessionStart"],
    item: ({ event, command, timeoutSeconds }) =>
      hookGroup(event, { name: "sallyport", command, timeout: timeoutSeconds * 1000 }),
    tolerates: "comments",
  }),
  inspection,
  rules: {
    folder: ".gemini",
    files: (directory) => [...filesIn(join(directory, "policies"), ".toml"), join(directory, "settings.json")],
    json: (settings, { home }) => ({ rules: readGeminiSettings(settings, home) }),
    toml: (text, { home }) => ({ rules: readGeminiPolicy(text, home) }),
  },
  servers: ({ root }, env) =>
    [join(root, ".gemini"), configDir(env)].map((directory) => [join(directory, "settings.json"), "mcpServers"]),
};
