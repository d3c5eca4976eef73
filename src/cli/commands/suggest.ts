import type { Command } from "commander";
import { parseCount } from "../ledger-options.js";
import { parseTime, withGateOptions } from "../options.js";

export function register(program: Command): void {
  withGateOptions(program.command("suggest"))
    .description("propose the narrow rules that would have saved the most questions here")
    .option("--apply", "add them to the workspace's sallyport.yaml, or to --policy")
    .option("--since <time>", "from a date, a time, or a duration ago (2h, 7d)", parseTime)
    .option("--top <count>", "at most this many rules", parseCount, 5)
    .option("--min <count>", "only rules that save this many questions", parseCount, 2)
    .option("--json", "print JSON")
    .action(async (options) => (await import("../suggest.js")).suggest(options));
}
