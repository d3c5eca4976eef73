import type { Command } from "commander";
import { usage } from "../../model/errors.js";
import type { Site } from "../../model/site.js";
import { abridge, visible } from "../../model/text.js";
import { fromBytes } from "../../platform/git.js";
import { shortPath } from "../../policy/places.js";
import type { Occasion } from "../../undo/points.js";
import type { Restoration } from "../../undo/restore.js";
import { confirm } from "../confirm.js";
import { callerOf, type GateOptions, personName } from "../options.js";
import { print } from "../terminal.js";

interface UndoOptions extends GateOptions {
  readonly yes?: boolean;
  readonly list?: boolean;
}

const MAX_SHOWN = 200;

const describe = ({ atMs, command }: Occasion): string =>
  `${new Date(atMs).toLocaleString("sv")}  before: ${visible(abridge(command.replace(/\s+/g, " "), 100))}`;

function linesOf(site: Site, { occasion, workTrees }: Restoration): string[] {
  const steps = workTrees.flatMap(({ store, steps }) =>
    steps.map((step) => {
      const path = visible(shortPath(site, `${store.workTree}/${fromBytes(step.path)}`));
      return `  ${step.action.padEnd(8)}${path}${step.action === "keep" ? ` (${step.why})` : ""}`;
    }),
  );
  const more = steps.length > MAX_SHOWN ? [`  and ${steps.length - MAX_SHOWN} more`] : [];
  return [`Going back to ${describe(occasion)}`, ...steps.slice(0, MAX_SHOWN), ...more];
}

function pointAt(points: readonly Occasion[], number: string): Occasion {
  const point = /^\d+$/.test(number) ? points[Number(number) - 1] : undefined;
  if (point) return point;
  throw usage(`There is no undo point ${number} here. See sallyport undo --list.`);
}

async function undo(number: string | undefined, options: UndoOptions): Promise<void> {
  const { stateDirOf } = await import("../../analysis/site.js");
  const { Keeper } = await import("../../gate/keeper.js");
  const { appendEntry } = await import("../../ledger/ledger.js");
  const { listPoints, planUndo, restore } = await import("../../undo/restore.js");
  const keeper = await Keeper.open(stateDirOf(process.env));
  const { site } = await keeper.situation(callerOf(options, "undo"));
  const points = listPoints(site, process.env);
  if (points.length === 0) return print("There are no undo points for this workspace.");
  if (options.list)
    return print(points.map((point, index) => `${String(index + 1).padStart(3)}  ${describe(point)}`).join("\n"));

  const restoration = await planUndo(site, process.env, number === undefined ? points : [pointAt(points, number)]);
  if (!restoration) return print("Nothing to undo: the files are as they were.");
  await print(linesOf(site, restoration).join("\n"));
  if (!options.yes && !(process.stdin.isTTY && (await confirm("Restore these?")))) {
    process.exitCode = 1;
    return print("Nothing was changed. Add --yes to restore without a question.");
  }
  const files = restoration.workTrees.reduce((sum, { steps }) => sum + steps.length, 0);
  const detail = { before: restoration.occasion.command, files };
  await appendEntry(keeper.database, { kind: "undo", by: personName(), workspace: site.root, detail });
  for (const path of await restore(restoration)) {
    await print(`${visible(shortPath(site, path))} was not restored: a directory with newer files is in its place.`);
  }
  await print("Restored. Run sallyport undo again to take this back.");
}

export function register(program: Command): void {
  program
    .command("undo")
    .description("put the workspace's files back as they were before a command")
    .argument("[point]", "a number from --list; the newest point that would change anything unless given")
    .option("-y, --yes", "restore without asking")
    .option("--list", "show the undo points, newest first")
    .option("--cwd <dir>", "a directory in the workspace")
    .action(undo);
}
