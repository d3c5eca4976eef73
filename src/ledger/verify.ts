import { asObject } from "../model/json.js";
import type { Progress } from "../model/progress.js";
import { sha256 } from "../platform/hash.js";
import type { Database } from "../store/database.js";
import { type Checkpoint, readCheckpoint, START } from "./checkpoint.js";
import type { Entry } from "./entry.js";
import { columnsOf, headOf } from "./ledger.js";

export type Verification =
  | {
      readonly ok: true;
      readonly entries: number;
      readonly head: string;
      /** Set where a person has removed the oldest entries, or blanked some: how many. */
      readonly pruned?: number;
      readonly blanked?: number;
    }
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

const altered = (seq: number): Problem => ({
  ok: false,
  problem: "altered",
  seq,
  message: `entry ${seq} has been altered`,
});

const gap = (seq: number, through: number): Problem => ({
  ok: false,
  problem: "gap",
  seq,
  message: `entries ${seq} to ${through} are missing`,
});

function parsed(body: string): Entry | undefined {
  try {
    return JSON.parse(body) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Follows the chain row by row. A blank entry and a missing start each need a later entry that records the removal. */
class Chain {
  last = START;
  pruned = 0;
  blanked = 0;
  private unrecordedStart: Checkpoint | undefined;
  /** By number, the hash of what is left. */
  private readonly unrecordedBlanks = new Map<number, string>();

  constructor(private readonly checkpoint: Checkpoint | undefined) {}

  add(row: Row): Problem | undefined {
    const entry = parsed(row.body);
    if (this.last === START && row.seq > 1 && entry) {
      this.last = this.unrecordedStart = { seq: row.seq - 1, hash: entry.prev };
      this.pruned = this.last.seq;
    }
    const seq = this.last.seq + 1;
    if (row.seq !== seq) return gap(seq, row.seq - 1);
    const hash = sha256(row.body);
    if (!entry || !this.fits(entry, row) || (hash !== row.hash && !entry.blanked)) return altered(seq);
    if (hash === row.hash) this.noteRemovals(entry);
    else {
      this.blanked += 1;
      this.unrecordedBlanks.set(seq, hash);
    }
    this.last = row;
    return undefined;
  }

  /** Once every row has been added. */
  unrecorded(): Problem | undefined {
    const [seq] = this.unrecordedBlanks.keys();
    return this.unrecordedStart ? gap(1, this.unrecordedStart.seq) : seq === undefined ? undefined : altered(seq);
  }

  private fits(entry: Entry, row: Row): boolean {
    const stored = [row.time, row.kind, row.decision, row.agent, row.workspace];
    return (
      entry.seq === row.seq &&
      entry.prev === this.last.hash &&
      (row.seq !== this.checkpoint?.seq || row.hash === this.checkpoint.hash) &&
      columnsOf(entry).every((value, index) => value === stored[index])
    );
  }

  /** An entry that a joined machine delivered is about that machine's ledger, and not this one. */
  private noteRemovals({ kind, detail = {} }: Entry): void {
    if (detail.origin !== undefined) return;
    const start = this.unrecordedStart;
    if (kind === "prune" && detail.through === start?.seq && detail.hash === start?.hash)
      this.unrecordedStart = undefined;
    for (const [seq, hash] of kind === "blank" ? Object.entries(asObject(detail.blanks)) : [])
      if (this.unrecordedBlanks.get(Number(seq)) === hash) this.unrecordedBlanks.delete(Number(seq));
  }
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
  const chain = new Chain(checkpoint);
  for (;;) {
    const rows = await database.all<Row>("SELECT * FROM ledger WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?", [
      chain.last.seq,
      total,
      PAGE,
    ]);
    if (rows.length === 0) break;
    for (const row of rows) {
      const problem = chain.add(row);
      if (problem) return problem;
    }
    await progress?.(chain.last.seq, total);
  }
  const { last, pruned, blanked } = chain;
  if (checkpoint && checkpoint.seq > last.seq) {
    const message = `the tail is cut: it ends at entry ${last.seq}, and the checkpoint is at ${checkpoint.seq}`;
    return { ok: false, problem: "truncated", seq: last.seq + 1, message };
  }
  if (!checkpoint && database.checkpointFile !== undefined && last.seq > 0) {
    const message = `${database.checkpointFile} is missing or damaged, so a cut tail would not show`;
    return { ok: false, problem: "no-checkpoint", seq: last.seq, message };
  }
  const removals = { ...(pruned > 0 && { pruned }), ...(blanked > 0 && { blanked }) };
  return chain.unrecorded() ?? { ok: true, entries: last.seq - pruned, head: last.hash, ...removals };
}
