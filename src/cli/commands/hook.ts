import { type Command, Option } from "commander";
import { ASK_ROUTES, DEADLINE_SECONDS } from "../../hosts/install/hook-command.js";
import { HOST_NAMES } from "../../hosts/list.js";
import { withGateOptions } from "../options.js";

/** Only the help is served from here: the launcher hands a real call to the hook's own bundle. */
export function register(program: Command): void {
  const { host, inbox } = DEADLINE_SECONDS;
  withGateOptions(program.command("hook"))
    .description("answer one hook call from an agent's host, read from standard input")
    .argument("<host>", HOST_NAMES.join(", "))
    .addOption(new Option("--ask <where>", "where a question goes").choices(ASK_ROUTES).default("host"))
    .option("--deadline <seconds>", `refuse the call after this long (default: ${host}, or ${inbox} with --ask inbox)`);
}
