import type { Command } from "commander";
import { parseCount, withLedgerOptions } from "../ledger-options.js";
import { sandboxOption, withGateOptions } from "../options.js";

export function register(program: Command): void {
  withLedgerOptions(withGateOptions(program.command("replay")))
    .summary("judge past calls again, and show what would change")
    .description(
      "Judge the ledger's calls again under --policy, and show what would change. Given transcripts, or with an " +
        "empty ledger, show what Sallyport would have asked and stopped in your agents' own history. Runs nothing.",
    )
    .argument("[transcript...]", "Claude Code or Codex transcripts, or folders of them")
    .option("--transcripts", "read the transcripts in Claude Code's and Codex's own folders")
    .option("--top <count>", "how many calls to show under each heading", parseCount, 15)
    .addOption(sandboxOption())
    .action(async (paths: string[], options) => (await import("../replay.js")).replay(paths, options));
}
