import { type Command, Option } from "commander";
import { databaseOption } from "../database-option.js";
import { parseCount, withLedgerOptions } from "../ledger-options.js";

export function register(program: Command): void {
  withLedgerOptions(program.command("log"))
    .description("show the ledger, oldest first")
    .addOption(new Option("--decision <decision>", "only this decision").choices(["allow", "ask", "deny"]))
    .option("--text <text>", "only entries that hold this text")
    .option("-n, --last <count>", "only the newest entries", parseCount)
    .action(async (options) => (await import("../log.js")).showLog(options))
    .command("verify")
    .description("check the ledger's hash chain; exit 1 where it is broken")
    .option("--json", "print the result as JSON")
    .addOption(databaseOption())
    .action(async (_options, command: Command) => {
      process.exitCode = await (await import("../log.js")).verifyLog(command.optsWithGlobals());
    });
}
