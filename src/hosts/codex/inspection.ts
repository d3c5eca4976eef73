import { join } from "node:path";
import { textAt, valueAt } from "../../model/data.js";
import {
  BY_APPROVE,
  type Inspection,
  inactive,
  type Place,
  type PlacedHook,
  type Problem,
  warning,
} from "../inspection.js";
import { hooksInData } from "../install/hook-table.js";
import { readConfig, userConfigFile } from "./config.js";
import { letsRunnerOut, runnerRuleFile } from "./runner-rule.js";
import { codexDirs } from "./terms.js";
import { trustOf } from "./trust.js";

const configFiles = ({ env, startDir }: Place): string[] =>
  codexDirs(env, startDir).map((directory) => join(directory, "config.toml"));

/** A project's file counts once the project is trusted, which it is as soon as anyone works there. */
function switches(place: Place): Problem[] {
  const settingIn = (file: string): unknown => {
    const features = readConfig(file).features;
    return valueAt(features, "hooks") ?? valueAt(features, "codex_hooks");
  };
  const file = configFiles(place).findLast((each) => settingIn(each) !== undefined);
  if (file === undefined || settingIn(file) !== false) return [];
  return [
    inactive(`"hooks = false" under [features] in ${file} switches the hook off.`, `Remove that line from ${file}.`),
  ];
}

const DISTRUST = {
  untrusted: "has not been trusted",
  changed: "has changed since it was trusted, and is untrusted again",
  disabled: "is disabled",
} as const;

function distrust({ env }: Place, hooks: readonly PlacedHook[]): Problem[] {
  const config = readConfig(userConfigFile(env));
  const fix =
    "Start `codex` and trust the hooks when it offers to (or under /hooks), or run `sallyport init codex --trust`.";
  const skipped = hooks.flatMap((hook) => {
    const trust = trustOf(config, hook);
    return trust === "trusted" ? [] : [{ event: hook.event, why: DISTRUST[trust] }];
  });
  const guard = skipped.find(({ event }) => event === "PreToolUse");
  if (guard) return [inactive(`The hook ${guard.why} in Codex, which skips it without a word.`, fix)];
  return skipped.map(({ event, why }) => warning(`The ${event} hook ${why} in Codex.`, fix));
}

const withoutRunner = ({ env }: Place): Problem[] =>
  letsRunnerOut(env)
    ? []
    : [
        warning(
          `${runnerRuleFile(env)} does not let Sallyport's runner out of Codex's sandbox, which hides no secrets.`,
          "Run `sallyport init codex`, with a SALLYPORT_HOME whose path needs no quotes.",
        ),
      ];

export const inspection: Inspection = {
  hooksElsewhere: ({ env }) =>
    hooksInData(readConfig(userConfigFile(env))).map((hook) => ({ ...hook, file: userConfigFile(env) })),
  obstacles: (place, hooks) => [
    ...switches(place),
    ...distrust(place, hooks),
    ...(hooks.length > 0 ? withoutRunner(place) : []),
  ],
  sandbox(place, oursWorks) {
    const configs = configFiles(place).map((file) => readConfig(file));
    const setting = (key: string): string | undefined => configs.flatMap((config) => textAt(config, key) ?? []).at(-1);
    if (setting("sandbox_mode") === "danger-full-access") return "own";
    // A profile of the user's may limit reading, and Codex's sandbox then stays.
    const hasLimits = setting("approval_policy") === "untrusted" || /^[^:]/.test(setting("default_permissions") ?? "");
    return oursWorks && letsRunnerOut(place.env) && !hasLimits ? "own" : "host";
  },
  asks: BY_APPROVE,
  gaps: ["input to a program that is already running", "Codex's web search"],
  probe: (command, cwd) => ({
    hook_event_name: "PreToolUse",
    turn_id: "probe",
    cwd,
    tool_name: "Bash",
    tool_input: { command },
  }),
};
