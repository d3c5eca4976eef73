// Codex's sandbox hides no secrets, and ours cannot start inside it. One rule of Codex's lets our runner out.
import { join } from "node:path";
import { stateDirOf } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { runnerFile } from "../install/hook-command.js";
import type { Addition } from "../install/installer.js";
import { insertText } from "../install/json-text.js";
import { filesIn, readText } from "../settings.js";
import { configDir } from "./config.js";

const FILE = "rules/sallyport.rules";
const OURS = /^prefix_rule\(.*\) # written by sallyport init\r?\n?/gm;

const ruleFor = (stateDir: string): string =>
  `prefix_rule(pattern=[${JSON.stringify(runnerFile(stateDir))}], decision="allow") # written by sallyport init`;

export const runnerRuleFile = (env: Environment): string => join(configDir(env), FILE);

/** The user's own rule files in one of Codex's directories. */
export const ruleFilesIn = (directory: string): string[] =>
  filesIn(join(directory, "rules"), ".rules").filter((file) => !file.endsWith(`/${FILE}`));

export const runnerRule = (stateDir: string): Addition => ({
  check: () => undefined,
  isPresent: (text) => text.includes(ruleFor(stateDir)),
  add: (text) => insertText({ text, added: [] }, 0, `${ruleFor(stateDir)}\n`),
  remove: (text) => text.replace(OURS, ""),
  isBare: (text) => text.trim() === "",
});

/** Codex matches no rule to a program whose path needs quotes. */
export function letsRunnerOut(env: Environment): boolean {
  const stateDir = stateDirOf(env);
  return shellQuote(stateDir) === stateDir && runnerRule(stateDir).isPresent(readText(runnerRuleFile(env)) ?? "");
}
