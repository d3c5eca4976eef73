import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { homeOf } from "../../analysis/site.js";
import { objectAt, valueAt } from "../../model/data.js";
import type { Environment } from "../../model/site.js";
import { optionValues } from "../ancestry.js";
import { filesIn, readSettings, type Settings } from "../settings.js";

export const configDir = (env: Environment): string => resolve(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude"));

const MANAGED_DIRS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

export const userSettingsFile = (env: Environment): string => join(configDir(env), "settings.json");

export const isManaged = ({ file }: Pick<Settings, "file">): boolean =>
  MANAGED_DIRS.some((directory) => file.startsWith(directory));

/** What `--settings` and `--disallowedTools` add for one run. */
function fromArguments(argv: readonly string[], startDir: string): Settings[] {
  const file = "Claude Code's command line";
  const [given] = optionValues(argv, "--settings");
  const deny = optionValues(argv, "--disallowedTools", "--disallowed-tools").flatMap(
    (list) => list.match(/[^\s,(]+(?:\(.*?\)(?=[\s,]|$))?/g) ?? [],
  );
  const inline = given?.trimStart().startsWith("{");
  return [
    ...(given === undefined || inline ? [] : readSettings([resolve(startDir, given)])),
    ...(given !== undefined && inline ? [{ file, data: objectAt(parse(given)), lax: false }] : []),
    ...(deny.length > 0 ? [{ file, data: { permissions: { deny } }, lax: false }] : []),
  ];
}

/** Every source of settings for a session in `startDir`, the weakest first. */
export function claudeSettings(env: Environment, startDir: string, argv: readonly string[] = []): Settings[] {
  const project = ["settings.json", "settings.local.json"].map((name) => join(startDir, ".claude", name));
  const managed = MANAGED_DIRS.flatMap((directory) => [
    join(directory, "managed-settings.json"),
    ...filesIn(join(directory, "managed-settings.d"), ".json"),
  ]);
  return [
    ...readSettings([userSettingsFile(env), ...project]),
    ...fromArguments(argv, startDir),
    ...readSettings(managed),
  ];
}

/** The source that has the last word on a setting. Claude Code skips a file that is not strict JSON. */
export const deciding = (all: readonly Settings[], ...path: readonly string[]): Settings | undefined =>
  all.findLast(({ data, lax }) => !lax && valueAt(data, ...path) !== undefined);

export const isOn = (all: readonly Settings[], ...path: readonly string[]): boolean =>
  valueAt(deciding(all, ...path)?.data, ...path) === true;

export const isSwitchedOn = (value: unknown): boolean => !/^(?:|0|false|no|off)$/i.test(String(value ?? "").trim());

/** The sources whose `env` switches a variable on. */
export const switchingOn = (all: readonly Settings[], variable: string): Settings[] =>
  all.filter(({ data }) => isSwitchedOn(valueAt(data, "env", variable)));
