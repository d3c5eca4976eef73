import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { builtFile } from "../../platform/install.js";
import { type HookCommandOptions, hookCommand } from "../install/hook-command.js";
import { hostTimeoutSeconds } from "../install/hook-table.js";
import type { Installer } from "../install/installer.js";
import { insertText } from "../install/json-text.js";
import { configDir } from "./settings.js";

const EVENT = "tool.execute.before";
const HEADER = "// Written by `sallyport init`. `sallyport uninstall opencode` removes it.";

/** opencode skips a plugin that fails to load and says nothing, so this one must load whatever has become of ours. */
const pluginText = (options: HookCommandOptions): string => `${HEADER}
const command = ${JSON.stringify(hookCommand("opencode", "guard", options))};
const implementation = ${JSON.stringify(pathToFileURL(builtFile("opencode-plugin.js")).href)};

export const Sallyport = async (context) => {
  try {
    const { createHooks } = await import(implementation);
    return createHooks(context ?? {}, { command, timeoutMs: ${hostTimeoutSeconds(options) * 1000} });
  } catch (error) {
    return {
      "${EVENT}": async () => {
        throw new Error(\`Blocked by Sallyport, which cannot be loaded: \${error.message}. Run \\\`sallyport init opencode\\\`.\`);
      },
    };
  }
};
`;

const isOurs = (text: string): boolean => text.includes(HEADER);

export const installer: Installer = {
  guards: [EVENT],
  notices: [],
  file: (env) => join(configDir(env), "plugins/sallyport.js"),
  check: () => undefined,
  hooksIn(text) {
    const literal = /^const command = ("(?:[^"\\]|\\.)*");/m.exec(text)?.[1];
    return isOurs(text) && literal
      ? [{ event: EVENT, command: JSON.parse(literal), definition: {}, position: [] }]
      : [];
  },
  isCurrent: (text, options) => text === pluginText(options),
  add(text, options) {
    if (text.trim() !== "") throw new Error("it is a plugin that Sallyport did not write");
    return insertText({ text, added: [] }, 0, pluginText(options));
  },
  remove: (text) => (isOurs(text) ? "" : text),
  isBare: (text) => text.trim() === "",
  objection: () => undefined,
};
