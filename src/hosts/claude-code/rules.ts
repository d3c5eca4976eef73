import { asObject } from "../../model/json.js";
import { type Anchors, type ForeignRule, omitted } from "../rules/translation.js";
import { translateClaudeRule } from "./rule.js";

/** A hand-written file may have a key in the wrong case, and a deny under it was still meant. */
const valuesOf = (object: unknown, key: string): unknown[] =>
  Object.entries(asObject(object)).flatMap(([name, value]) =>
    name.toLowerCase() === key.toLowerCase() && value !== null ? value : [],
  );

/** The lists belong under `permissions`, and a pasted fragment may have them at the top. */
const settingOf = (settings: unknown, key: string): unknown[] =>
  [...valuesOf(settings, "permissions"), settings].flatMap((object) => valuesOf(object, key));

/** Reads the rule lists in a parsed `settings.json`. */
export function readClaudeSettings(settings: unknown, anchors: Anchors): ForeignRule[] {
  return (["deny", "ask", "allow"] as const).flatMap((decision) =>
    settingOf(settings, decision).map((entry) =>
      typeof entry === "string"
        ? { decision, text: entry, translation: translateClaudeRule(entry, decision, anchors) }
        : { decision, text: JSON.stringify(entry), translation: omitted("not-understood", "it is not text") },
    ),
  );
}

/** The settings beside the lists that loosen Claude Code. Importing them would loosen every other agent too. */
export const claudeRemarks = (settings: unknown): string[] => [
  ...settingOf(settings, "defaultMode").map((mode) => `defaultMode ${mode} is not imported: see "tier" and "mode"`),
  ...settingOf(settings, "additionalDirectories").map(
    (directory) => `the additional directory ${directory} is not imported: list it under "workspaces" to share it`,
  ),
];
