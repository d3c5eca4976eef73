import { type Command, Option } from "commander";
import { DECISIONS } from "../../model/policy.js";
import { databaseOption } from "../database-option.js";
import { parseCount, withLedgerOptions } from "../ledger-options.js";
import { parseTime } from "../options.js";

export function register(program: Command): void {
  const log = withLedgerOptions(program.command("log"))
    .description("show the ledger, oldest first")
    .addOption(new Option("--decision <decision>", "only this decision").choices(DECISIONS))
    .option("--text <text>", "only entries that hold this text")
    .option("-n, --last <count>", "only the newest entries", parseCount)
    .action(async (options) => (await import("../log.js")).showLog(options));
  log
    .command("blank")
    .description("remove the content of one entry, such as a secret that was typed into a command")
    .argument("<seq>", "the entry's number", parseCount)
    .addOption(databaseOption())
    .action(async (seq: number, _options, command: Command) =>
      (await import("../log-removal.js")).blankLog(seq, command.optsWithGlobals().database),
    );
  log
    .command("prune")
    .description("remove old entries")
    .requiredOption("--before <time>", "a date, a time, or a duration ago (90d)", parseTime)
    .addOption(databaseOption())
    .action(async ({ before }, command: Command) =>
      (await import("../log-removal.js")).pruneLog(before, command.optsWithGlobals().database),
    );
  log
    .command("verify")
    .description("check the ledger's hash chain; exit 1 where it is broken")
    .option("--json", "print the result as JSON")
    .addOption(databaseOption())
    .action(async (_options, command: Command) => {
      process.exitCode = await (await import("../log.js")).verifyLog(command.optsWithGlobals());
    });
}
