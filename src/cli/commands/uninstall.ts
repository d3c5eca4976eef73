import type { Command } from "commander";
import { HOST_NAMES } from "../../hosts/list.js";

export function register(program: Command): void {
  program
    .command("uninstall")
    .description("take the hook out of your agents' settings")
    .argument("[host...]", `${HOST_NAMES.join(", ")} (default: all)`)
    .action(async (names: string[]) => {
      const { uninstall } = await import("../init.js");
      process.exitCode = await uninstall(names);
    });
}
