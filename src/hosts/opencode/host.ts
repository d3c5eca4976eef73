import { join } from "node:path";
import type { Host } from "../host.js";
import { BY_APPROVE, switchingVariables } from "../inspection.js";
import { failureToLoad, pluginInstaller } from "../install/plugin-file.js";
import { adapter } from "./adapter.js";
import { configDir, configFilesIn } from "./settings.js";

const EVENT = "tool.execute.before";

interface Plugin {
  Sallyport(context: { directory: string }): Promise<object>;
}

export const opencode: Host = {
  name: "opencode",
  title: "opencode",
  programs: ["opencode"],
  configDir,
  adapter,
  installer: pluginInstaller({
    host: "opencode",
    file: (env) => join(configDir(env), "plugins/sallyport.js"),
    event: EVENT,
    implementation: "opencode-plugin.js",
    exports: (settings, blocked) => `export const Sallyport = async (context) => {
  try {
    const { createHooks } = await import(implementation);
    return createHooks(context ?? {}, ${settings});
  } catch (error) {
    return {
      "${EVENT}": async () => {
        throw new Error(${blocked});
      },
    };
  }
};`,
  }),
  inspection: {
    obstacles: async ({ env, startDir: directory }, [hook]) => [
      ...(await failureToLoad("opencode", hook, async ({ Sallyport }: Plugin) =>
        Object.keys(await Sallyport({ directory })),
      )),
      ...switchingVariables(env, "OPENCODE_PURE"),
    ],
    sandbox: () => "own",
    asks: BY_APPROVE,
    skipsWith: ["--pure"],
    gaps: ["an @file in your prompt", "a session started with --pure"],
    probe: (command) => ({ hook: EVENT, input: { tool: "bash" }, output: { args: { command } } }),
  },
  servers: ({ root }, env) => [configDir(env), root].flatMap(configFilesIn).map((file) => [file, "mcp"]),
};
