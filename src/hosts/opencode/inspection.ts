import { messageOf } from "../../model/errors.js";
import { BY_APPROVE, type Inspection, inactive, type Problem } from "../inspection.js";
import { readText } from "../settings.js";

/** Loads the plugin as opencode would, since one that fails to load is skipped in silence. */
async function failureToLoad(file: string, directory: string): Promise<Problem[]> {
  try {
    const { Sallyport } = await import(`data:text/javascript,${encodeURIComponent(readText(file) ?? "")}`);
    if ("tool.execute.before" in (await Sallyport({ directory }))) return [];
    throw new Error("it handles no tool calls");
  } catch (error) {
    return [inactive(`${file} does not load: ${messageOf(error)}.`, "Run `sallyport init opencode`.")];
  }
}

export const inspection: Inspection = {
  obstacles: async ({ env, startDir }, [hook]) => [
    ...(hook ? await failureToLoad(hook.file, startDir) : []),
    ...(/^(?:1|true)$/i.test(env.OPENCODE_PURE ?? "")
      ? [inactive("OPENCODE_PURE switches plugins off.", "Unset OPENCODE_PURE.")]
      : []),
  ],
  sandbox: () => "own",
  asks: BY_APPROVE,
  gaps: ["an @file in your prompt", "a session started with --pure"],
  probe: (command) => ({ hook: "tool.execute.before", input: { tool: "bash" }, output: { args: { command } } }),
};
