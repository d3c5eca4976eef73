import { type Command, Option } from "commander";
import { TIERS } from "../../model/tier.js";
import { databaseOption } from "../database-option.js";
import { parseDuration } from "../options.js";

export function register(program: Command): void {
  const token = program.command("token").description("mint, list and revoke the daemon's tokens");
  const add = (usage: string, description: string): Command =>
    token.command(usage).description(description).addOption(databaseOption());

  add("create <name>", "mint a token, and print it this once")
    .option("--operator", "one that can answer and grant too; an agent's can only ask")
    .option("--role <name>", "narrow all its sessions to a role")
    .addOption(new Option("--tier <tier>", "cap all its sessions at a tier").choices(TIERS))
    .option("--for <duration>", "let it lapse after 8h, 30d...", parseDuration)
    .action(async (name, options) => (await import("../tokens.js")).createToken(name, options));
  add("list", "list the tokens, without their secrets")
    .option("--json", "print JSON lines")
    .action(async (options) => (await import("../tokens.js")).showTokens(options));
  add("revoke <name>", "revoke every token of that name, or the one with that id").action(async (name, options) =>
    (await import("../tokens.js")).revokeToken(name, options),
  );
  add("link", "print a new one-time sign-in link for the inbox").action(async (options) =>
    (await import("../tokens.js")).showLink(options),
  );
}
