import type { Command } from "commander";
import type { DiscoveredTool } from "../../discovery/tool.js";
import { visible } from "../../model/text.js";
import { jsonLine } from "../json-line.js";
import { callerOf, type GateOptions, withGateOptions } from "../options.js";
import { paint, print } from "../terminal.js";

type Options = GateOptions & { readonly json?: boolean };

/** Looks afresh each time, which is quick, so that what is shown is what is installed now. */
async function discover(options: Options) {
  const { stateDirOf } = await import("../../analysis/site.js");
  const { Keeper } = await import("../../gate/keeper.js");
  const { discoverTools } = await import("../../discovery/discover.js");
  const keeper = await Keeper.open(stateDirOf(process.env));
  const situation = await keeper.situation(callerOf(options, "cli"));
  return { database: keeper.database, situation, tools: await discoverTools(keeper.database, situation) };
}

function table(title: string, tools: readonly DiscoveredTool[]): string[] {
  if (tools.length === 0) return [];
  const width = Math.min(24, Math.max(...tools.map(({ name }) => name.length)));
  const rows = tools.map(({ name, tier, summary, can }) =>
    visible(`  ${name.padEnd(width)}  ${tier.padEnd(15)}  ${summary}${can.length > 0 ? ` [${can.join(", ")}]` : ""}`),
  );
  return [paint("bold", `${title} (${tools.length})`), ...rows, ""];
}

function overview(tools: readonly DiscoveredTool[]): string {
  const servers = tools.filter(({ kind }) => kind === "mcp");
  const known = tools.filter(({ kind, summary }) => kind === "program" && summary !== "");
  const others = tools.filter(({ summary }) => summary === "").map(({ name }) => visible(name));
  return [
    ...table("MCP servers", servers),
    ...table("Programs", known),
    paint("bold", `Programs with no spec (${others.length}): contained in the sandbox, or else full-access`),
    ...(others.join(" ").match(/\S.{0,97}(?= |$)|\S+/g) ?? []).map((line) => `  ${line}`),
  ].join("\n");
}

export function register(program: Command): void {
  const tools = withGateOptions(program.command("tools"))
    .description("find the programs on PATH and the configured MCP servers, without running any")
    .option("--json", "print one JSON array")
    .action(async (options: Options) => {
      const { tools: found } = await discover(options);
      await print(options.json ? jsonLine(found) : overview(found));
    });
  withGateOptions(tools.command("suggest"))
    .description("propose tools for a task, and say what would have to be granted")
    .argument("<text...>", "the task, in plain words")
    .option("--json", "print one JSON array")
    .action(async (words: string[], _options: Options, command: Command) => {
      const options = command.optsWithGlobals<Options>();
      const { describeSuggestion, suggestTools } = await import("../../discovery/suggest.js");
      const { database, situation } = await discover(options);
      const suggestions = await suggestTools(database, situation, words.join(" "));
      const lines = suggestions.map((suggestion) => visible(describeSuggestion(suggestion)));
      await print(options.json ? jsonLine(suggestions) : lines.join("\n") || "No tool here fits those words.");
    });
}
