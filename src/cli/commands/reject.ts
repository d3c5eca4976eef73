import type { Command } from "commander";
import { grantLine, openOperator } from "../person.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  program
    .command("reject")
    .description("deny one exact call, at every tier, until that is revoked")
    .argument("<fingerprint...>", 'from "sallyport pending" or "sallyport check --json"')
    .option("--feedback <text>", "what the model is told with the refusal")
    .action(async (fingerprints: string[], { feedback }: { feedback?: string }) => {
      const { queuedAs } = await import("../../gate/team.js");
      const operator = await openOperator();
      const waiting = await operator.pending();
      for (const fingerprint of new Set(fingerprints)) {
        const rejection = await operator.reject(queuedAs(waiting, fingerprint), { note: feedback });
        await print(`Rejected until "sallyport revoke ${rejection.id}".\n${grantLine(rejection)}`);
      }
    });
}
