import type { Command } from "commander";
import { grantLine, openOperator } from "../person.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  program
    .command("reject")
    .description("deny one exact call, at every tier, until that is revoked")
    .argument(
      "<request...>",
      'from "sallyport pending", for the session that asked; or a fingerprint alone, for every agent',
    )
    .option("--feedback <text>", "what the model is told with the refusal")
    .action(async (names: string[], { feedback }: { feedback?: string }) => {
      const operator = await openOperator();
      for (const name of new Set(names)) {
        for (const rejection of await operator.reject(name, { note: feedback })) {
          const whom = "asker" in rejection ? "the session that asked" : "every agent";
          await print(`Rejected for ${whom}, until "sallyport revoke ${rejection.id}".\n${grantLine(rejection)}`);
        }
      }
    });
}
