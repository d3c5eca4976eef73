import { type Command, Option } from "commander";
import { GRANT_SCOPES, type GrantScope } from "../../model/policy.js";
import { expiresOption, grantLine, openOperator } from "../person.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  program
    .command("approve")
    .description("let a waiting call through")
    .argument("<request...>", 'from "sallyport pending"; the first 6 characters will do where the call waits only once')
    .addOption(
      new Option("--scope <scope>", "this call once, or its rules for the session or for good")
        .choices(GRANT_SCOPES)
        .default("once"),
    )
    .addOption(expiresOption())
    .action(async (names: string[], { scope, expires }: { scope: GrantScope; expires?: number }) => {
      const operator = await openOperator();
      for (const name of new Set(names)) {
        const { requests, grants, waits } = await operator.approve(name, { scope, lifetimeMs: expires });
        const asksAgain = scope !== "once" && grants.some((grant) => grant.scope === "once");
        await print([...requests.map(({ summary }) => `Approved: ${summary}`), ...grants.map(grantLine)].join("\n"));
        if (waits) await print("Its proposal makes this call again, so it still waits. Approve it for each run.");
        else if (asksAgain) await print("No rule covers all of this call, so it passes once and then asks again.");
      }
    });
}
