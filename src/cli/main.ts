import { Command, CommanderError } from "commander";
import { isUsersMistake, messageOf, systemCode } from "../model/errors.js";
import { visible } from "../model/text.js";
import { VERSION } from "../platform/install.js";

/** Each is a file in commands/, and only the one that is asked for is loaded. */
const GROUPS: Readonly<Record<string, readonly string[]>> = {
  "Setting up:": ["init", "doctor", "import", "trust", "uninstall"],
  "Judging and running:": ["check", "run", "servers", "home", "undo", "hook", "mcp"],
  "Answering:": ["pending", "approve", "reject", "grant", "grants", "revoke", "tier"],
  "Looking back:": ["log", "stats", "replay", "suggest", "policy", "tools"],
  "The inbox and teams:": ["serve", "token", "join", "sync", "leave"],
};

const EXIT_USAGE = 2;

const program = new Command("sallyport")
  .description("A permission gate for AI agents.")
  .version(VERSION)
  .enablePositionalOptions()
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .showHelpAfterError("Run it with --help for its usage.")
  .exitOverride();

// A reader such as `head` may leave early.
process.stdout.on("error", (error) => process.exit(systemCode(error) === "EPIPE" ? 0 : 1));

try {
  const all = Object.entries(GROUPS).flatMap(([group, names]) => names.map((name) => ({ group, name })));
  const asked = all.filter(({ name }) => name === process.argv[2]);
  for (const { group, name } of asked.length > 0 ? asked : all) {
    const { register }: { register(program: Command): void } = await import(`./commands/${name}.ts`);
    register(program.commandsGroup(group));
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : EXIT_USAGE);
  process.stderr.write(`sallyport: ${messageOf(error).split("\n").map(visible).join("\n")}\n`);
  process.exit(isUsersMistake(error) ? EXIT_USAGE : 1);
}
