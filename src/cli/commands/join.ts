import { type Command, Option } from "commander";

export function register(program: Command): void {
  program
    .command("join <url>")
    .description("join this machine to a team's daemon: take its policy, send it asks, forward the ledger")
    .addOption(
      new Option("--token <token>", "an agent's token; without it, read from standard input").env("SALLYPORT_TOKEN"),
    )
    .addOption(new Option("--ca <file>", "also believe this certificate authority (PEM)").env("NODE_EXTRA_CA_CERTS"))
    .action(async (url, options) => (await import("../team.js")).join(url, options));
}
