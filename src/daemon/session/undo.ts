import { SallyportError, usage } from "../../model/errors.js";
import { sha256 } from "../../platform/hash.js";
import { describeRepairs } from "../../undo/describe.js";
import { History, type Narrowing, type Undoable } from "../../undo/history.js";
import { undoOnRecord } from "../../undo/on-record.js";
import { keyOf, stateOfValue } from "../../undo/restoring/change.js";
import { isCarriedOut, type Repair } from "../../undo/restoring/repair.js";
import { Damage } from "../../undo/store/contents.js";
import type { Daemon } from "../daemon.js";
import { callerIn } from "../places.js";
import type { ParamsOf, ResultOf, SessionName, UndoChoice } from "../protocol.js";

interface Plan {
  readonly commands: readonly Undoable[];
  readonly narrowing: Narrowing;
  readonly repairs: readonly Repair[];
  /** Differs once anything would be done otherwise, or to other contents. */
  readonly digest: string;
}

/** Runs `work` with the workspace's undo points, and those of the session's commands that changed something. */
export async function withPoints<Result>(
  daemon: Daemon,
  { workspace, session }: SessionName,
  work: (history: History, commands: readonly Undoable[]) => Promise<Result>,
): Promise<Result> {
  const caller = callerIn(daemon, workspace);
  const history = new History((await daemon.keeper.situation({ ...caller, startDir: workspace })).site, caller.env);
  try {
    return await work(
      history,
      history.commands().filter((each) => each.session === session && each.hasChanges),
    );
  } catch (error) {
    throw error instanceof Damage ? usage("An undo point of this session is damaged. Nothing was restored.") : error;
  } finally {
    history.close();
  }
}

async function planOf(history: History, all: readonly Undoable[], { command, path, force }: UndoChoice): Promise<Plan> {
  const commands = all.filter(({ id }) => id === (command ?? id));
  if (commands.length === 0) throw new SallyportError("not-found", "No undo point is kept for that.");
  const narrowing = { force, paths: path === undefined ? undefined : [path] };
  const repairs = await history.plan(commands, narrowing);
  const terms = repairs
    .filter(isCarriedOut)
    .map((each) => [keyOf(each), each.action, ...[each.now, each.target].map(stateOfValue)]);
  return { commands, narrowing, repairs, digest: sha256(JSON.stringify(terms)) };
}

export const previewUndo = (daemon: Daemon, choice: UndoChoice): Promise<ResultOf<"undo.preview">> =>
  withPoints(daemon, choice, async (history, all) => {
    const { repairs, digest } = await planOf(history, all, choice);
    return {
      preview: digest,
      lines: describeRepairs(history.bench, repairs),
      count: repairs.filter(isCarriedOut).length,
      isDisputed: repairs.some(({ isDisputed }) => isDisputed),
    };
  });

export const applyUndo = (
  daemon: Daemon,
  choice: ParamsOf<"undo.apply">,
  by: string,
): Promise<ResultOf<"undo.apply">> =>
  withPoints(daemon, choice, async (history, all) => {
    const { commands, narrowing, repairs, digest } = await planOf(history, all, choice);
    if (digest !== choice.preview)
      throw usage("Files have changed since the preview, so nothing was undone. Look again.");
    const kept = await undoOnRecord(daemon.keeper.database, by, history, commands, narrowing, repairs);
    return { kept: describeRepairs(history.bench, kept) };
  });
