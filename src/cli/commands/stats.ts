import type { Command } from "commander";
import { withLedgerOptions } from "../ledger-options.js";

export function register(program: Command): void {
  withLedgerOptions(program.command("stats"))
    .description("summarise the ledger")
    .action(async (options) => (await import("../stats.js")).showStats(options));
}
