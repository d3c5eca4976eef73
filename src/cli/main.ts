import { Command, CommanderError } from "commander";
import { messageOf, SallyportError, systemCode } from "../model/errors.js";
import { VERSION } from "../model/install.js";
import { visible } from "../model/text.js";

declare const SALLYPORT_COMMANDS: readonly string[];

const EXIT_USAGE = 2;

const program = new Command("sallyport")
  .description("A permission gate for AI agents.")
  .version(VERSION)
  .enablePositionalOptions()
  .showHelpAfterError("Run it with --help for its usage.")
  .exitOverride();

// A reader such as `head` may leave early.
process.stdout.on("error", (error) => process.exit(systemCode(error) === "EPIPE" ? 0 : 1));

try {
  const asked = SALLYPORT_COMMANDS.filter((name) => name === process.argv[2]);
  for (const name of asked.length > 0 ? asked : SALLYPORT_COMMANDS) {
    const { register }: { register(program: Command): void } = await import(`./commands/${name}.ts`);
    register(program);
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : EXIT_USAGE);
  process.stderr.write(`sallyport: ${messageOf(error).split("\n").map(visible).join("\n")}\n`);
  process.exit(error instanceof SallyportError && ["usage", "policy-invalid"].includes(error.code) ? EXIT_USAGE : 1);
}
