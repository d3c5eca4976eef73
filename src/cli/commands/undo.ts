import type { Command } from "commander";
import type { UndoOptions } from "../undo.js";

export function register(program: Command): void {
  program
    .command("undo")
    .description("take back what a command changed")
    .argument("[point]", "a number from --list; the newest command that changed anything unless given")
    .argument("[paths...]", "take back only these files and directories")
    .option("-y, --yes", "restore without asking")
    .option("--list", "show the undo points, newest first")
    .option("--since", "take back that command and all later ones")
    .option("--session [id]", "take back all of an agent session; that of the point unless given")
    .option("--force", "also take back files that someone else has changed since")
    .option("--cwd <dir>", "a directory in the workspace")
    .action(async (point: string | undefined, paths: string[], options: UndoOptions) => {
      const { undo } = await import("../undo.js");
      const isNumber = point !== undefined && /^\d+$/.test(point);
      await undo(
        isNumber ? Number(point) : undefined,
        isNumber || point === undefined ? paths : [point, ...paths],
        options,
      );
    });
}
