import { type Inspection, inactive, type Place, type PlacedHook, type Problem } from "../doctor/inspection.js";
import { hooksInData } from "../install/hook-table.js";
import { claudeSettings, deciding, isManaged, isOn } from "./settings.js";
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

export const inspection: Inspection = {
  hooksElsewhere: ({ env, root }) =>
    claudeSettings(env, root)
      .filter((settings) => isManaged(settings) && !settings.lax)
      .flatMap(({ file, data }) => hooksInData(data).map((hook) => ({ ...hook, file }))),
  obstacles: (place, hooks) => [place.startDir, place.root].flatMap((directory) => switchesIn(place, directory, hooks)),
  sandbox: ({ env, root }) => (usesOwnSandbox(claudeSettings(env, root), env) ? "host" : "own"),
  asks: "in Claude Code's own prompt",
  gaps: ["an @file in your prompt", "a session started with --bare"],
  probe: (command, cwd) => ({ hook_event_name: "PreToolUse", cwd, tool_name: "Bash", tool_input: { command } }),
};
