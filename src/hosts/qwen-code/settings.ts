import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { expandHome } from "../../platform/paths.js";

const SYSTEM_DIRS = ["/etc/qwen-code", "/Library/Application Support/QwenCode"];

export const configDir = (env: Environment): string => resolve(expandHome(env.QWEN_HOME || "~/.qwen", homeOf(env)));

/** The settings files for a session in `startDir`, the weakest first. */
export const settingsFiles = (env: Environment, startDir: string): string[] => [
  ...SYSTEM_DIRS.map((directory) => join(directory, "system-defaults.json")),
  ...[configDir(env), join(startDir, ".qwen"), ...SYSTEM_DIRS].map((directory) => join(directory, "settings.json")),
];
