import { appendEntry } from "../ledger/ledger.js";
import type { Database } from "../store/database.js";
import type { History, Narrowing, Undoable } from "./history.js";
import { isCarriedOut, type Repair } from "./restoring/repair.js";

const MAX_RECORDED = 200;

/** Records an undo in the ledger in a person's name, and then carries it out. Returns the repairs that could not be made. */
export async function undoOnRecord(
  database: Database,
  by: string,
  history: History,
  commands: readonly Undoable[],
  narrowing: Narrowing,
  shown: readonly Repair[],
): Promise<Repair[]> {
  const files = shown.filter(isCarriedOut).length;
  const [session, other] = new Set(commands.map((each) => each.session));
  const detail = {
    before: commands.at(-1)?.command,
    files,
    points: commands.slice(0, MAX_RECORDED).map(({ id }) => id),
  };
  const about = { workspace: history.site.root, session: other === undefined ? session : undefined };
  if (files > 0) await appendEntry(database, { kind: "undo", by, ...about, detail });
  return history.undo(commands, narrowing, shown);
}
