import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";

export const configDir = (env: Environment): string =>
  resolve(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "opencode");

export const configFilesIn = (directory: string): string[] =>
  ["opencode.json", "opencode.jsonc"].map((name) => join(directory, name));
