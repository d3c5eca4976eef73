import { type Command, Option } from "commander";
import { usage } from "../../model/errors.js";
import { visible } from "../../model/text.js";
import type { GateOptions } from "../options.js";
import { expiresOption, grantLine, inRepository, openOperator, repositoryOf } from "../person.js";
import { print } from "../terminal.js";

interface GrantOptions extends GateOptions {
  readonly scope?: "session" | "always";
  readonly session?: string;
  readonly expires?: number;
}

export function register(program: Command): void {
  inRepository(program.command("grant"))
    .description("allow a rule in this repository and its worktrees; deny and ask rules still come first")
    .argument("<rule...>", "such as 'read_url(example.com)' or 'command(git push *)'")
    .addOption(new Option("--scope <scope>", "always, unless --session is given").choices(["session", "always"]))
    .option("--session <id>", 'only in this session, as "sallyport pending" and "sallyport log --json" name it')
    .addOption(expiresOption())
    .action(async (rules: string[], options: GrantOptions) => {
      const { scope, session, expires } = options;
      if (scope !== undefined && (scope === "session") !== (session !== undefined)) {
        throw usage("--scope session needs --session ID, and --scope always takes none.");
      }
      const repository = repositoryOf(options);
      const operator = await openOperator();
      for (const rule of rules) {
        const grant = await operator.grant(rule, { repository, session, lifetimeMs: expires });
        await print(`Granted in ${visible(repository)}:\n${grantLine(grant)}`);
      }
    });
}
