import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { readSettings, type Settings } from "../settings.js";

export const configDir = (env: Environment): string => resolve(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");

export const SYSTEM_DIRS = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"];

/** Every source of settings for a session in `startDir`, the weakest first. */
export const geminiSettings = (env: Environment, startDir: string): Settings[] =>
  readSettings([
    ...SYSTEM_DIRS.map((directory) => join(directory, "system-defaults.json")),
    join(configDir(env), "settings.json"),
    join(startDir, ".gemini/settings.json"),
    ...SYSTEM_DIRS.map((directory) => join(directory, "settings.json")),
  ]);
