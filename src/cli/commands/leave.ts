import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("leave")
    .description("leave the team, after delivering the rest of the ledger")
    .option("--force", "leave even where entries cannot be delivered")
    .action(async (options) => (await import("../team.js")).leave(options));
}
