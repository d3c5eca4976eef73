import { type Command, Option } from "commander";

export function register(program: Command): void {
  program
    .command("sync")
    .description("fetch the team's policy and answers, and deliver the ledger, now")
    .addOption(new Option("--background", "be the courier, which does so whenever something changes").hideHelp())
    .action(async (options) => (await import("../team.js")).sync(options));
}
