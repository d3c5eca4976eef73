// The installer for every host that loads a JavaScript module in place of running a hook command.
import { pathToFileURL } from "node:url";
import { messageOf } from "../../model/errors.js";
import { builtFile } from "../../platform/install.js";
import { inactive, type PlacedHook, type Problem } from "../inspection.js";
import { readText } from "../settings.js";
import { goesWithNode, type HookCommandOptions, hookCommand, spareDir } from "./hook-command.js";
import { hostTimeoutSeconds } from "./hook-table.js";
import type { Installer } from "./installer.js";
import { insertText } from "./json-text.js";

export interface PluginFile extends Pick<Installer, "file"> {
  readonly host: string;
  /** The event before a tool call. */
  readonly event: string;
  /** The built file that holds the plugin's code. */
  readonly implementation: string;
  /**
   * The module's exports. `settings` is an expression for the plugin's settings, and `blocked` one for the message
   * where `import(implementation)` has thrown `error`. The host skips a plugin that fails to load, so it must not.
   */
  exports(settings: string, blocked: string): string;
}

/** A plugin's code only carries calls to the command, so the copy that outlasts an upgrade of Node serves as well. */
const lastingFile = (name: string, { stateDir }: HookCommandOptions): string =>
  goesWithNode() ? `${spareDir(stateDir)}/package/dist/${name}` : builtFile(name);

export function pluginInstaller({ host, file, event, implementation, exports }: PluginFile): Installer {
  const header = `// Written by \`sallyport init\`. \`sallyport uninstall ${host}\` removes it.`;
  const blocked = `\`Blocked by Sallyport, which cannot be loaded: \${error.message}. Run \\\`sallyport init ${host}\\\`.\``;
  const textFor = (options: HookCommandOptions): string => `${header}
const command = ${JSON.stringify(hookCommand(host, "guard", options))};
const implementation = ${JSON.stringify(pathToFileURL(lastingFile(implementation, options)).href)};

${exports(`{ command, timeoutMs: ${hostTimeoutSeconds(options) * 1000} }`, blocked)}
`;
  return {
    guards: [event],
    notices: [],
    file,
    check: () => undefined,
    hooksIn(text) {
      const literal = /^const command = ("(?:[^"\\]|\\.)*");/m.exec(text)?.[1];
      return text.includes(header) && literal
        ? [{ event, command: JSON.parse(literal), definition: {}, position: [] }]
        : [];
    },
    isCurrent: (text, options) => text === textFor(options),
    add(text, options) {
      if (text.trim() !== "") throw new Error("it is a plugin that Sallyport did not write");
      return insertText({ text, added: [] }, 0, textFor(options));
    },
    remove: (text) => (text.includes(header) ? "" : text),
    isBare: (text) => text.trim() === "",
    objection: () => undefined,
  };
}

/** Loads an installed plugin as its host would. `eventsOf` starts it, and returns the events that it handles. */
export async function failureToLoad<Plugin>(
  host: string,
  hook: PlacedHook | undefined,
  eventsOf: (plugin: Plugin) => Promise<readonly string[]>,
): Promise<Problem[]> {
  if (!hook) return [];
  try {
    const plugin = await import(`data:text/javascript,${encodeURIComponent(readText(hook.file) ?? "")}`);
    if ((await eventsOf(plugin)).includes(hook.event)) return [];
    throw new Error("it handles no tool calls");
  } catch (error) {
    return [inactive(`${hook.file} does not load: ${messageOf(error)}.`, `Run \`sallyport init ${host}\`.`)];
  }
}
