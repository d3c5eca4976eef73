import { basename, dirname, join, resolve } from "node:path";
import { resolveExisting, stateDirOf } from "../analysis/site.js";
import { Keeper } from "../gate/keeper.js";
import { usage } from "../model/errors.js";
import { abridge, counted, visible } from "../model/text.js";
import { describeRepairs, type RepairLine } from "../undo/describe.js";
import { History, type Narrowing, type Undoable } from "../undo/history.js";
import { undoOnRecord } from "../undo/on-record.js";
import { isCarriedOut, type Repair } from "../undo/restoring/repair.js";
import { Damage } from "../undo/store/contents.js";
import { confirm } from "./confirm.js";
import { callerOf, type GateOptions, personName, startDirOf } from "./options.js";
import { print } from "./terminal.js";

export interface UndoOptions extends GateOptions {
  readonly yes?: boolean;
  readonly list?: boolean;
  readonly since?: boolean;
  readonly session?: string | true;
  readonly force?: boolean;
}

interface Choice {
  readonly commands: readonly Undoable[];
  readonly repairs: readonly Repair[];
}

const MAX_SHOWN = 200;

const textOf = ({ command }: Undoable): string => visible(abridge(command.replace(/\s+/g, " "), 100));

function describe(undoable: Undoable): string {
  const { atMs, agent, session, isShared } = undoable;
  const time = atMs === undefined ? "" : `${new Date(atMs).toLocaleString("sv")}  `;
  const who = agent === undefined || agent === session ? session : `${agent} ${session}`;
  return `${time}${isShared ? "while it ran" : "before"}: ${textOf(undoable)}${who ? `  [${visible(who)}]` : ""}`;
}

/** Every line that names something which cannot go back is shown, however many. */
function linesOf(lines: readonly RepairLine[]): string[] {
  const shown = lines.filter(({ action }, index) => action === "keep" || index < MAX_SHOWN);
  const more = lines.length > shown.length ? [`  and ${lines.length - shown.length} more`] : [];
  return [...shown.map(({ action, what, why }) => `  ${action.padEnd(8)}${what}${why ? ` (${why})` : ""}`), ...more];
}

/** The newest command with something to take back. Each one that is passed over on the way is named. */
async function chooseNewest(history: History, narrowing: Narrowing): Promise<Choice | undefined> {
  for (const [index, command] of history.commands().entries()) {
    const repairs = await history.plan([command], narrowing);
    if (repairs.some(({ action }) => action !== "leave")) return { commands: [command], repairs };
    if (narrowing.paths || (!command.hasChanges && index > 0)) continue;
    const why =
      repairs.length > 0
        ? "its changes may be someone else's"
        : command.hasChanges
          ? "nothing of it is left to take back"
          : "it changed nothing that undo saves";
    await print(`Passing over "${textOf(command)}": ${why}.`);
  }
  return undefined;
}

function chooseSession(listed: readonly Undoable[], session: string | undefined): Undoable[] {
  const sessions = new Set(
    listed.flatMap((each) => (session && each.session?.startsWith(session) ? each.session : [])),
  );
  const [only, other] = sessions.has(session ?? "") ? [session] : sessions;
  if (only === undefined || other !== undefined)
    throw usage(`${other ? "More than one" : "No"} agent session here matches that. See sallyport undo --list.`);
  return listed.filter((each) => each.session === only);
}

async function choose(
  history: History,
  number: number | undefined,
  narrowing: Narrowing,
  { since, session }: UndoOptions,
): Promise<Choice | undefined> {
  if (number === undefined && !since && !session) return chooseNewest(history, narrowing);
  const listed = history.commands().filter(({ hasChanges }) => hasChanges);
  const point = number === undefined ? listed.find((each) => !session || each.session) : listed[number - 1];
  if (!point) throw usage(`There is no undo point ${number ?? 1} here. See sallyport undo --list.`);
  const upTo = listed.slice(0, listed.indexOf(point) + 1);
  const ofSession = session && chooseSession(since ? upTo : listed, session === true ? point.session : session);
  const commands = ofSession || (since ? upTo : [point]);
  return { commands, repairs: await history.plan(commands, narrowing) };
}

async function reportKept(history: History, kept: readonly Repair[], number: string): Promise<void> {
  const lines = describeRepairs(history.bench, kept);
  for (const { what, why, copy } of lines)
    await print(`${what} was not restored: ${why}.${copy ? ` Its earlier version is in ${copy}` : ""}`);
  if (kept.some(({ isDisputed }) => isDisputed))
    await print(
      `To take ${lines.length === 1 ? "it" : "them"} back all the same, run sallyport undo ${number} --force. That can be undone too.`,
    );
}

async function takeBack(
  history: History,
  keeper: Keeper,
  choice: Choice,
  narrowing: Narrowing,
  options: UndoOptions,
): Promise<boolean> {
  const { commands, repairs } = choice;
  const [newest, oldest] = [commands[0], commands.at(-1)];
  if (!newest || !oldest) return true;
  const heading = commands.length === 1 ? "Going back to" : `Taking back ${counted(commands.length, "command")}, to`;
  await print([`${heading} ${describe(oldest)}`, ...linesOf(describeRepairs(history.bench, repairs))].join("\n"));
  const isPruned = options.session !== undefined && !options.since && history.isPruned(newest.session ?? "");
  if (isPruned) await print("Earlier commands of this session cannot be taken back: their points are no longer kept.");
  const count = repairs.filter(isCarriedOut).length;
  if (count > 0 && !options.yes && !(process.stdin.isTTY && (await confirm("Restore these?")))) {
    await print("Nothing was changed. Add --yes to restore without a question.");
    return false;
  }
  const kept = await undoOnRecord(keeper.database, personName(), history, commands, narrowing, repairs);
  const listed = history.commands().filter(({ hasChanges }) => hasChanges);
  const number = listed.findIndex(({ id, atMs }) => id === oldest.id && atMs === oldest.atMs) + 1;
  await reportKept(
    history,
    kept,
    [number, ...(options.since ? ["--since"] : []), ...(options.session ? ["--session"] : [])].join(" "),
  );
  if (count === 0) await print("Nothing was restored.");
  else
    await print(
      `${kept.length > 0 ? "The rest was restored" : "Restored"}. Run sallyport undo again to take this back.`,
    );
  return count > 0 && kept.length === 0 && !isPruned;
}

/** A link is named itself, and not what it points to. */
const pathFor = (text: string, directory: string): string =>
  join(resolveExisting(dirname(resolve(directory, text))), basename(resolve(directory, text)));

async function undoIn(
  history: History,
  keeper: Keeper,
  number: number | undefined,
  paths: readonly string[],
  options: UndoOptions,
): Promise<boolean> {
  const all = history.commands();
  const listed = all.filter(({ hasChanges }) => hasChanges);
  if (all.length === 0 || (options.list && listed.length === 0))
    await print("There are no undo points for this workspace.");
  else if (options.list)
    await print(listed.map((each, index) => `${String(index + 1).padStart(3)}  ${describe(each)}`).join("\n"));
  else {
    const narrowing = {
      force: options.force,
      paths: paths.length > 0 ? paths.map((path) => pathFor(path, startDirOf(options))) : undefined,
    };
    const choice = await choose(history, number, narrowing, options);
    if (choice?.repairs.length) return takeBack(history, keeper, choice, narrowing, options);
    await print(`Nothing to undo: no ${paths.length > 0 ? "change to that" : "saved change"} is left to take back.`);
  }
  return true;
}

export async function undo(number: number | undefined, paths: readonly string[], options: UndoOptions): Promise<void> {
  const keeper = await Keeper.open(stateDirOf(process.env));
  const history = new History((await keeper.situation(callerOf(options, "undo"))).site, process.env);
  try {
    if (!(await undoIn(history, keeper, number, paths, options))) process.exitCode = 1;
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    await print("Nothing was restored: that undo point is damaged. Others may be whole; see sallyport undo --list.");
    process.exitCode = 1;
  } finally {
    history.close();
  }
}
