import { dirname, join } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { textsAt } from "../../model/data.js";
import { isWithin } from "../../platform/paths.js";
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
import { readSettings, type Settings, setBy } from "../settings.js";
import { configDir, geminiSettings, SYSTEM_DIRS } from "./settings.js";

function switches(all: readonly Settings[], hooks: readonly PlacedHook[]): Problem[] {
  const off = setBy(all, false, "hooksConfig", "enabled");
  const names = hooks
    .filter(({ event }) => event === "BeforeTool")
    .map(({ definition, command }) => definition.name ?? command);
  const naming = all.filter(({ data }) =>
    textsAt(data, "hooksConfig", "disabled").some((name) => names.includes(name)),
  );
  return [
    ...(off
      ? [
          inactive(
            `"hooksConfig.enabled" is false in ${off}, which switches the hook off.`,
            `Remove that setting from ${off}.`,
          ),
        ]
      : []),
    ...naming.map(({ file }) =>
      inactive(`"hooksConfig.disabled" in ${file} names the hook.`, `Take it off that list in ${file}.`),
    ),
  ];
}

/** In a folder that it does not trust, Gemini CLI runs no hooks, not even the user's. */
function distrust({ env, startDir }: Place, all: readonly Settings[]): Problem[] {
  const consequence = "Gemini CLI runs no hooks in an untrusted folder";
  if (env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false") {
    return [
      inactive(
        `${consequence}, and a variable makes every folder so.`,
        "Unset GEMINI_RESTRICTED_MODE and GEMINI_CLI_TRUST_WORKSPACE.",
      ),
    ];
  }
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true" || setBy(all, false, "security", "folderTrust", "enabled")) return [];
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(configDir(env), "trustedFolders.json");
  const [nearest] = Object.entries(readSettings([file])[0]?.data ?? {})
    .filter(
      ([path, level]) =>
        path.startsWith("/") && isWithin(startDir, resolveExisting(level === "TRUST_PARENT" ? dirname(path) : path)),
    )
    .sort(([a], [b]) => b.length - a.length);
  if (!nearest)
    return [warning(`${consequence}, and has yet to ask about ${startDir}.`, "Trust the folder when Gemini CLI asks.")];
  if (nearest[1] !== "DO_NOT_TRUST") return [];
  return [
    inactive(
      `${consequence}, and ${file} marks ${nearest[0]} so.`,
      "Run /permissions in Gemini CLI, and trust the folder.",
    ),
  ];
}

export const inspection: Inspection = {
  hooksElsewhere: () =>
    readSettings(SYSTEM_DIRS.map((directory) => join(directory, "settings.json"))).flatMap(({ file, data }) =>
      hooksInData(data).map((hook) => ({ ...hook, file })),
    ),
  obstacles(place, hooks) {
    const settingsIn = (directory: string): Settings[] => geminiSettings(place.env, directory);
    const off = [place.startDir, place.root].flatMap((directory) => switches(settingsIn(directory), hooks));
    return [...off, ...distrust(place, settingsIn(place.startDir))];
  },
  sandbox: () => "own",
  asks: `in Gemini CLI's own prompt; with no terminal attached, ${BY_APPROVE}`,
  gaps: ["an @file in your prompt"],
  probe: (command, cwd) => ({
    hook_event_name: "BeforeTool",
    cwd,
    tool_name: "run_shell_command",
    tool_input: { command },
  }),
};
