import { join, resolve } from "node:path";
import { homeOf } from "../../analysis/site.js";
import { textsAt } from "../../model/data.js";
import type { Environment } from "../../model/site.js";
import { expandHome } from "../../platform/paths.js";
import type { Host } from "../host.js";
import { BY_APPROVE, inactive, type Problem } from "../inspection.js";
import { failureToLoad, pluginInstaller } from "../install/plugin-file.js";
import { readSettings } from "../settings.js";
import { adapter } from "./adapter.js";
import type { Pi } from "./extension-entry.js";

const configDir = (env: Environment): string =>
  resolve(expandHome(env.PI_CODING_AGENT_DIR || "~/.pi/agent", homeOf(env)));

async function eventsOf(extension: { default(pi: Pi): Promise<void> }): Promise<string[]> {
  const events: string[] = [];
  await extension.default({ on: (event) => void events.push(event) });
  return events;
}

/** `pi config` switches an extension off by listing its path after a minus. */
const exclusions = (files: readonly string[]): Problem[] =>
  readSettings(files)
    .filter(({ data }) => textsAt(data, "extensions").some((entry) => /^[-!].*sallyport/.test(entry)))
    .map(({ file }) => inactive(`"extensions" in ${file} switches the hook off.`, `Take it off that list in ${file}.`));

export const pi: Host = {
  name: "pi",
  title: "pi",
  programs: ["pi"],
  configDir,
  adapter,
  installer: pluginInstaller({
    host: "pi",
    file: (env) => join(configDir(env), "extensions/sallyport.js"),
    event: "tool_call",
    implementation: "pi-extension.js",
    exports: (settings, blocked) => `export default async function (pi) {
  try {
    const { register } = await import(implementation);
    register(pi, ${settings});
  } catch (error) {
    pi.on("tool_call", async () => ({ block: true, reason: ${blocked} }));
  }
}`,
  }),
  inspection: {
    obstacles: async ({ env, startDir }, [hook]) => [
      ...(await failureToLoad("pi", hook, eventsOf)),
      ...exclusions([join(configDir(env), "settings.json"), join(startDir, ".pi/settings.json")]),
    ],
    sandbox: () => "own",
    asks: `in a dialog of pi's; with no terminal attached, ${BY_APPROVE}`,
    skipsWith: ["--no-extensions", "-ne"],
    gaps: ["an @file in your prompt", "a session started with --no-extensions"],
    probe: (command, cwd) => ({ type: "tool_call", cwd, toolName: "bash", input: { command } }),
  },
  servers: ({ root }, env) =>
    [join(root, ".pi"), configDir(env)].map((directory) => [join(directory, "mcp.json"), "mcpServers"]),
};
