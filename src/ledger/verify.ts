import type { Progress } from "../model/progress.js";
import { sha256 } from "../platform/hash.js";
import type { Database } from "../store/database.js";
import { type Checkpoint, readCheckpoint, START } from "./checkpoint.js";
import type { Entry } from "./entry.js";
import { columnsOf, headOf } from "./ledger.js";

export type Verification =
  | { readonly ok: true; readonly entries: number; readonly head: string }
  | {
      readonly ok: false;
      readonly problem: "altered" | "gap" | "truncated" | "no-checkpoint";
      readonly seq: number;
      readonly message: string;
    };

type Problem = Extract<Verification, { ok: false }>;

interface Row extends Checkpoint {
  readonly body: string;
  readonly time: string;
  readonly kind: string;
  readonly decision: string | null;
  readonly agent: string | null;
  readonly workspace: string | null;
}

const PAGE = 1000;

function isIntact(row: Row, before: Checkpoint): boolean {
  if (sha256(row.body) !== row.hash) return false;
  const entry: Entry = JSON.parse(row.body);
  const stored = [row.time, row.kind, row.decision, row.agent, row.workspace];
  return (
    entry.seq === row.seq &&
    entry.prev === before.hash &&
    columnsOf(entry).every((value, index) => value === stored[index])
  );
}

function problemAt(row: Row, before: Checkpoint, checkpoint: Checkpoint | undefined): Problem | undefined {
  const seq = before.seq + 1;
  if (row.seq !== seq)
    return { ok: false, problem: "gap", seq, message: `entries ${seq} to ${row.seq - 1} are missing` };
  if (!isIntact(row, before) || (row.seq === checkpoint?.seq && row.hash !== checkpoint.hash)) {
    return { ok: false, problem: "altered", seq, message: `entry ${seq} has been altered` };
  }
  return undefined;
}

/** Walks the whole chain in flat memory. Entries that arrive meanwhile are left for the next time. */
export async function verifyLedger(
  database: Database,
  /** Awaited after each page. */
  progress?: Progress,
): Promise<Verification> {
  const { checkpoint, total } = await database.transaction(async (sql) => ({
    checkpoint: readCheckpoint(database.checkpointFile),
    total: (await headOf(sql)).seq,
  }));
  let last = START;
  for (;;) {
    const rows = await database.all<Row>("SELECT * FROM ledger WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?", [
      last.seq,
      total,
      PAGE,
    ]);
    if (rows.length === 0) break;
    for (const row of rows) {
      const problem = problemAt(row, last, checkpoint);
      if (problem) return problem;
      last = row;
    }
    await progress?.(last.seq, total);
  }
  if (checkpoint && checkpoint.seq > last.seq) {
    const message = `the tail is cut: it ends at entry ${last.seq}, and the checkpoint is at ${checkpoint.seq}`;
    return { ok: false, problem: "truncated", seq: last.seq + 1, message };
  }
  if (!checkpoint && database.checkpointFile !== undefined && last.seq > 0) {
    const message = `${database.checkpointFile} is missing or damaged, so a cut tail would not show`;
    return { ok: false, problem: "no-checkpoint", seq: last.seq, message };
  }
  return { ok: true, entries: last.seq, head: last.hash };
}
