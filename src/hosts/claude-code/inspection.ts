import { type Inspection, inactive, type Place, type PlacedHook, type Problem, warning } from "../inspection.js";
import { hooksInData } from "../install/hook-table.js";
import { claudeSettings, deciding, isManaged, isOn, isSwitchedOn, switchingOn, userSettingsFile } from "./settings.js";
import { usesOwnSandbox } from "./terms.js";

function switchesIn({ env }: Place, directory: string, hooks: readonly PlacedHook[]): Problem[] {
  const all = claudeSettings(env, directory);
  const managed = all.filter(isManaged);
  // A managed hook answers only to managed settings.
  const isImposed = hooks.some(isManaged);
  const switches = isImposed ? { disableAllHooks: managed } : { disableAllHooks: all, allowManagedHooksOnly: managed };
  return Object.entries(switches)
    .filter(([key, sources]) => isOn(sources, key))
    .map(([key, sources]) => {
      const file = deciding(sources, key)?.file;
      return inactive(`"${key}" in ${file} switches the hook off.`, `Remove "${key}" from ${file}.`);
    });
}

/** The variables behind `--bare` and `--safe-mode`. A managed hook outlasts safe mode. */
function modesIn({ env }: Place, directory: string, hooks: readonly PlacedHook[]): Problem[] {
  const loaded = claudeSettings(env, directory).filter(({ lax }) => !lax);
  const variables = ["CLAUDE_CODE_SIMPLE", ...(hooks.some(isManaged) ? [] : ["CLAUDE_CODE_SAFE_MODE"])];
  return variables.flatMap((variable) => [
    ...(isSwitchedOn(env[variable]) ? [inactive(`${variable} switches the hook off.`, `Unset ${variable}.`)] : []),
    ...switchingOn(loaded, variable).map(({ file }) => {
      const [setting, fix] = [`"env.${variable}" in ${file}`, `Remove "${variable}" from ${file}.`];
      return file === userSettingsFile(env) || isManaged({ file })
        ? inactive(`${setting} switches the hook off.`, fix)
        : warning(`${setting} would switch the hook off, if Claude Code took it from a project.`, fix);
    }),
  ]);
}

export const inspection: Inspection = {
  hooksElsewhere: ({ env, root }) =>
    claudeSettings(env, root)
      .filter((settings) => isManaged(settings) && !settings.lax)
      .flatMap(({ file, data }) => hooksInData(data).map((hook) => ({ ...hook, file }))),
  obstacles: (place, hooks) =>
    [place.startDir, place.root].flatMap((directory) => [
      ...switchesIn(place, directory, hooks),
      ...modesIn(place, directory, hooks),
    ]),
  sandbox: ({ env, root }) => (usesOwnSandbox(claudeSettings(env, root), env) ? "host" : "own"),
  asks: "in Claude Code's own prompt",
  skipsWith: ["--bare", "--safe-mode"],
  gaps: ["an @file in your prompt", "a session started with --bare or --safe-mode"],
  probe: (command, cwd) => ({ hook_event_name: "PreToolUse", cwd, tool_name: "Bash", tool_input: { command } }),
};
