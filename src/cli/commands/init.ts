import { type Command, Option } from "commander";
import { ASK_ROUTES } from "../../hosts/install/hook-command.js";
import { HOST_NAMES } from "../../hosts/list.js";
import type { InitOptions } from "../init.js";

export function register(program: Command): void {
  program
    .command("init")
    .description("install the hook in your agents' settings")
    .argument("[host...]", `${HOST_NAMES.join(", ")} (default: all that are found)`)
    .addOption(
      new Option("--ask <where>", "put questions in the host's own prompt, or in the inbox").choices(ASK_ROUTES),
    )
    .option("--trust", "also trust the hook in Codex, which otherwise asks you at its next start")
    .option("--no-resident", "start Node for every call, and keep no process running between calls")
    .action(async (names: string[], options: InitOptions) => {
      const { init } = await import("../init.js");
      process.exitCode = await init(names, options);
    });
}
