import type { Command } from "commander";
import { ruleText } from "../../model/policy.js";
import { visible } from "../../model/text.js";
import { holdsIn } from "../../store/grants.js";
import { jsonLine } from "../json-line.js";
import type { GateOptions } from "../options.js";
import { grantLine, inRepository, openOperator, repositoryOf } from "../person.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  inRepository(program.command("grants"))
    .description("list the grants and standing rejections that hold in this repository")
    .option("--all", "in every repository")
    .option("--json", "print JSON lines")
    .action(async (options: GateOptions & { all?: boolean; json?: boolean }) => {
      const { all, json } = options;
      const here = repositoryOf(options);
      const everywhere = await (await openOperator({ dry: true })).grants();
      const grants = everywhere.filter((grant) => all || holdsIn(grant, here));
      for (const grant of grants) {
        if (json) await print(jsonLine("rule" in grant ? { ...grant, rule: ruleText(grant.rule) } : grant));
        else await print(`${grantLine(grant)}${all ? `  ${visible(grant.repository)}` : ""}`);
      }
      if (grants.length === 0 && !json) await print(`There are no grants${all ? "" : ` in ${visible(here)}`}.`);
    });
}
