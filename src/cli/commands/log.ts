import { type Command, InvalidArgumentError, Option } from "commander";
import { databaseOption } from "../database-option.js";
import { parseTime } from "../options.js";

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function register(program: Command): void {
  const log = program
    .command("log")
    .description("show the ledger, oldest first")
    .option("--json", "print JSON lines")
    .addOption(databaseOption())
    .option("--since <time>", "from a date, a time, or a duration ago (2h, 7d)", parseTime)
    .option("--until <time>", "up to such a time", parseTime)
    .addOption(new Option("--decision <decision>", "only this decision").choices(["allow", "ask", "deny"]))
    .option("--agent <name>", "only this agent, such as claude-code")
    .option("--workspace <dir>", "only the workspace around this directory")
    .option("--text <text>", "only entries that hold this text")
    .option("-n, --last <count>", "only the newest entries", parseCount)
    .action(async (options) => (await import("../log.js")).showLog(options));
  log
    .command("verify")
    .description("check the ledger's hash chain; exit 1 where it is broken")
    .option("--json", "print the result as JSON")
    .addOption(databaseOption())
    .action(async (_options, command: Command) => {
      process.exitCode = await (await import("../log.js")).verifyLog(command.optsWithGlobals());
    });
}
