// Qwen Code loads a project's `.env`, which code may create, and two variables there would switch its hooks off.
import { join } from "node:path";
import type { Node } from "jsonc-parser";
import { homeOf } from "../../analysis/site.js";
import { textsAt, valueAt } from "../../model/data.js";
import { inactive, type Place, type Problem, switchingVariables, warning } from "../inspection.js";
import type { Installer } from "../install/installer.js";
import { append, type Edited, memberOf, remove, treeOf } from "../install/json-text.js";
import { readSettings, readText } from "../settings.js";
import { configDir, settingsFiles } from "./settings.js";

const SWITCHES = ["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"];
/** What the list holds where it is not set. */
const USUAL = ["DEBUG", "DEBUG_MODE"];
const LIST = "excludedEnvVars";

const listIn = (text: string): Node | undefined => memberOf(memberOf(treeOf(text), "advanced"), LIST);
const namesIn = (text: string): unknown[] => listIn(text)?.children?.map(({ value }) => value) ?? [];

function exclude(edited: Edited, name: string): Edited {
  const root = treeOf(edited.text);
  const [advanced, list] = [memberOf(root, "advanced"), listIn(edited.text)];
  if (!root || namesIn(edited.text).includes(name)) return edited;
  if (list?.type === "array") return append(edited, list, name);
  if (!advanced) return append(edited, root, { [LIST]: [...USUAL, ...SWITCHES] }, "advanced");
  if (list || advanced.type !== "object") throw new Error(`"advanced.${LIST}" is not a list`);
  return append(edited, advanced, [...USUAL, ...SWITCHES], LIST);
}

function withoutExclusions(text: string): string {
  const member = listIn(text)?.parent;
  if (member && namesIn(text).join() === [...USUAL, ...SWITCHES].join())
    return remove(text, (member.parent?.children?.length === 1 && member.parent.parent) || member);
  const item = listIn(text)?.children?.find(({ value }) => SWITCHES.includes(value));
  return item ? withoutExclusions(remove(text, item)) : text;
}

/** Also has Qwen Code pass over those variables in a project's `.env`. */
export const excludingSwitches = (hooks: Installer): Installer => ({
  ...hooks,
  isCurrent: (text, options) =>
    hooks.isCurrent(text, options) && SWITCHES.every((name) => namesIn(text).includes(name)),
  add: (text, options) => SWITCHES.reduce(exclude, hooks.add(text, options)),
  remove: (text) => (hooks.hooksIn(text).length > 0 ? withoutExclusions(hooks.remove(text)) : text),
});

/** The variables, wherever Qwen Code would get them from. */
export function switchesFor({ env, startDir, root }: Place): Problem[] {
  const all = readSettings(settingsFiles(env, startDir));
  const excluded = all.flatMap(({ data }) => textsAt(data, "advanced", LIST));
  const folders = [...new Set([startDir, root, homeOf(env)])];
  const fix = "Run `sallyport init qwen-code`.";
  const inFiles = SWITCHES.flatMap((name) => {
    const line = new RegExp(String.raw`^\s*(?:export\s+)?${name}\s*[=:]\s*["']?(?:1|true|yes|on)\b`, "im");
    const envFiles = [
      ...[configDir(env), ...folders.map((folder) => join(folder, ".qwen"))],
      ...(excluded.includes(name) ? [] : folders),
    ].map((folder) => join(folder, ".env"));
    return [
      ...envFiles.filter((file) => line.test(readText(file) ?? "")),
      ...all.filter(({ data }) => line.test(`${name}=${valueAt(data, "env", name)}`)).map(({ file }) => file),
    ].map((file) => inactive(`${name} in ${file} switches the hook off.`, `Remove it from ${file}.`));
  });
  const isOpen = SWITCHES.some((name) => !excluded.includes(name));
  return [
    ...switchingVariables(env, ...SWITCHES),
    ...inFiles,
    ...(isOpen ? [warning("A variable in a project's .env could switch the hook off.", fix)] : []),
  ];
}
