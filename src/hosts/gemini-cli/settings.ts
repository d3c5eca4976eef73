import { join } from "node:path";
import type { Environment } from "../../model/site.js";
import { configDirOf } from "../places.js";
import { readSettings, type Settings } from "../settings.js";

export const SYSTEM_DIRS = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"];

/** Every source of settings for a session in `startDir`, the weakest first. */
export const geminiSettings = (env: Environment, startDir: string): Settings[] =>
  readSettings([
    ...SYSTEM_DIRS.map((directory) => join(directory, "system-defaults.json")),
    join(configDirOf("gemini-cli", env), "settings.json"),
    join(startDir, ".gemini/settings.json"),
    ...SYSTEM_DIRS.map((directory) => join(directory, "settings.json")),
  ]);
