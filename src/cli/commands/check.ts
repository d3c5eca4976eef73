import type { Command } from "commander";
import { usage } from "../../model/errors.js";
import { callerOf, type GateOptions, sandboxOption, withGateOptions } from "../options.js";

interface CheckOptions extends GateOptions {
  readonly json?: boolean;
  readonly batch?: boolean;
}

export function register(program: Command): void {
  withGateOptions(program.command("check"))
    .summary("judge a shell command without running it")
    .description(
      "Judge a shell command. Runs nothing and records nothing. Exit 0 allow, 3 ask, 4 deny, 2 bad usage or policy.",
    )
    .argument("[command...]", "the command, quoted, after --")
    .option("--json", "print the verdict as JSON")
    .option("--batch", "read calls as JSON lines, and print one verdict for each")
    .addOption(sandboxOption())
    .action(async (words: string[], options: CheckOptions) => {
      if (Boolean(options.batch) === words.length > 0) {
        throw usage("Give one command, as in: sallyport check -- 'git status'. Or use --batch.");
      }
      const caller = callerOf(options, "check");
      if (options.batch) await (await import("../batch.js")).checkBatch(caller);
      else process.exitCode = await (await import("../check.js")).checkOne(caller, words, options.json === true);
    });
}
