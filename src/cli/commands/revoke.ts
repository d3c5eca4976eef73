import type { Command } from "commander";
import type { GateOptions } from "../options.js";
import { grantLine, inRepository, openOperator, repositoryOf } from "../person.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  inRepository(program.command("revoke"))
    .description("take back a grant or a standing rejection")
    .argument("<what...>", 'an id from "sallyport grants", a fingerprint, or a rule granted in this repository')
    .action(async (names: string[], options: GateOptions) => {
      const repository = repositoryOf(options);
      const operator = await openOperator();
      for (const name of new Set(names)) {
        await print(`Revoked:\n${(await operator.revoke(name, repository)).map(grantLine).join("\n")}`);
      }
    });
}
