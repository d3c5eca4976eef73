// What the daemon remembers of each entry, so that it reads the whole ledger only once. The store has no index for
// this, which every hook would have to keep up.
import type { Entry } from "../../ledger/entry.js";
import { headOf } from "../../ledger/ledger.js";
import { remembered } from "../../model/memory.js";
import type { Sql } from "../../store/database.js";
import type { HistoryRow, SessionRow } from "../protocol.js";
import { type Patience, rowsBetween, WINDOW } from "./reading.js";
import { folded, rowOf, shownText } from "./rows.js";
import { Signatures } from "./signatures.js";

/** What entries are filtered by. Those that agree in all of it share one object. */
export type Traits = Pick<Entry, "kind" | "decision" | "agent" | "workspace" | "session">;

/** The entries from `first` on, each at its `seq` less that. */
export interface Block {
  readonly first: number;
  readonly traits: (Traits | undefined)[];
  readonly times: Float64Array;
  readonly signatures: Signatures;
  through: number;
}

interface Answer {
  readonly seq: number;
  readonly asking: unknown;
  readonly text: string;
}

/** A hash or a fingerprint is found by at least so many of its first digits. */
export const ID_DIGITS = 8;

const callKey = ({ session, fingerprint }: Entry): string => `${fingerprint} ${session}`;

export class Catalog {
  /** Every word of every answer. A question's row shows its answer, which came after it was signed. */
  readonly answerWords = new Set<string>();
  private readonly blocks = new Map<number, Block>();
  private readonly traits = new Map<string, Traits>();
  private readonly answers = new Map<string, Answer[]>();
  private readonly sessionRows = new Map<string, SessionRow>();

  constructor(readonly sql: Sql) {}

  /** Newest first. It ends early where patience runs out, but not before it has read something new. */
  async *blocksBack(patience: Patience): AsyncGenerator<Block> {
    const head = (await headOf(this.sql)).seq;
    const [oldest] = await this.sql.all<{ seq: number }>("SELECT seq FROM ledger ORDER BY seq LIMIT 1");
    for (let first = head - (head % WINDOW); first + WINDOW > (oldest?.seq ?? Infinity); first -= WINDOW) {
      const block = remembered(this.blocks, first, () => ({
        first,
        traits: [],
        times: new Float64Array(WINDOW),
        signatures: new Signatures(WINDOW),
        through: first - 1,
      }));
      const last = Math.min(head, first + WINDOW - 1);
      const isBehind = block.through < last;
      if (isBehind) await this.fill(block, last);
      yield block;
      if (isBehind && last < head && !(await patience.lasts())) return;
    }
  }

  /** The latest to have made a call first. */
  async sessions(patience: Patience): Promise<SessionRow[]> {
    for await (const _block of this.blocksBack(patience));
    return [...this.sessionRows.values()].sort((a, b) => b.last - a.last);
  }

  /** How a question was answered, if the blocks from its own on hold that. */
  answerTo(question: Entry): string | undefined {
    const answers = this.answers.get(callKey(question)) ?? [];
    const asking = question.detail?.asking;
    // A team adds to the id of a machine's asking. Entries of format 1 have none.
    if (typeof asking === "string") return answers.findLast((each) => String(each.asking).startsWith(asking))?.text;
    return answers.find(({ seq }) => seq > question.seq)?.text;
  }

  private async fill(block: Block, last: number): Promise<void> {
    for (const stored of await rowsBetween(this.sql, block.through, last)) {
      // Another call may have read the same rows meanwhile.
      if (stored.seq > block.through) this.add(block, rowOf(stored));
    }
    block.through = Math.max(block.through, last);
  }

  private add(block: Block, row: HistoryRow): void {
    const { seq, kind, decision, agent, workspace = "", session, fingerprint = "", hash } = row.entry;
    const [index, time] = [seq - block.first, Date.parse(row.time)];
    const traits = { kind, decision, agent, workspace, session };
    const ids = [fingerprint, hash].map((id) => String(id).slice(0, ID_DIGITS));
    block.traits[index] = remembered(this.traits, [kind, decision, agent, workspace, session].join("\0"), () => traits);
    block.times[index] = time;
    block.signatures.add(index, [shownText(row), folded(workspace), ...ids].join(" "));
    if (kind === "answer" && row.remark) this.addAnswer(row.entry, row.remark);
    if (kind !== "call" || agent === undefined || session === undefined) return;
    const key = `${workspace}\0${session}\0${agent}`;
    const { first = time, last = time, calls = 0 } = this.sessionRows.get(key) ?? {};
    const span = { first: Math.min(first, time), last: Math.max(last, time) };
    this.sessionRows.set(key, { agent, workspace, session, ...span, calls: calls + 1 });
  }

  private addAnswer(entry: Entry, text: string): void {
    const answers = remembered(this.answers, callKey(entry), () => []);
    const place = answers.findLastIndex(({ seq }) => seq < entry.seq) + 1;
    answers.splice(place, 0, { seq: entry.seq, asking: entry.detail?.asking, text });
    for (const word of folded(text).split(/\s+/)) this.answerWords.add(word);
  }
}
