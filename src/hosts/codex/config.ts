import { join, resolve } from "node:path";
import { parse } from "smol-toml";
import { homeOf } from "../../analysis/site.js";
import { messageOf, SallyportError } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import { readText } from "../settings.js";

export const configDir = (env: Environment): string => resolve(env.CODEX_HOME || join(homeOf(env), ".codex"));

export const userConfigFile = (env: Environment): string => join(configDir(env), "config.toml");

/** The parser's message goes on to quote the file, which may hold keys. */
export function parseConfig(text: string): JsonObject {
  try {
    return parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new Error(`line ${(error as { line?: number }).line}: ${messageOf(error).split("\n")[0]}`);
  }
}

/** Empty where there is no such file. */
export function readConfig(file: string): JsonObject {
  try {
    return parseConfig(readText(file) ?? "");
  } catch (error) {
    throw new SallyportError("settings-invalid", `${file} cannot be read (${messageOf(error)}).`);
  }
}
