// What one command changed.
import { entryAt } from "../../platform/files.js";
import { mainFileOf, withJournals } from "../databases.js";
import { isGitsFile } from "../git-directories.js";
import { authored } from "../store/authors.js";
import { type Entry, onDisk, stampFrom, stateOf, TICK_MS } from "../store/entries.js";
import type { Point } from "../store/points.js";
import { type Difference, isLoss } from "../store/snapshots.js";
import type { Change } from "./change.js";
import { partGit } from "./git-changes.js";
import type { Workbench } from "./workbench.js";

/** An open point this old has lost its command. */
const OPEN_FOR_MS = 10 * 60_000;

const isUnseen = (entry: Entry | undefined): boolean => entry?.kind === "left-out" && entry.why !== "secret";

const SHARED = "it changed while the command ran in the background, so the change may be yours";
const COMMITTED = "it was committed or checked out by someone else while the command ran";
const THEIRS = "it changed while another command ran, and is undone with that one";

export class ChangeReader {
  private changeTimes: Map<string, { changedMs: number; stamp: number }> | undefined;

  constructor(
    private readonly bench: Workbench,
    private readonly points: readonly Point[],
  ) {}

  /** The files alone, which takes no git process. Throws `Damage`. */
  async filesOf(point: Point): Promise<{ after: string; own: Difference[]; theirs: Difference[] }> {
    const after =
      point.end?.after ?? (await this.bench.scanner(point.isWhole ? undefined : point.extent).scan()).snapshot;
    return { after, ...authored(this.bench.snapshots, point, after, this.points) };
  }

  async changesOf(point: Point): Promise<Change[]> {
    const { after, own, theirs } = await this.filesOf(point);
    const isShared = point.isShared || (!point.end && point.isWhole && Date.now() - point.atMs > OPEN_FOR_MS);
    const { files, git } = await partGit(this.bench, [point.before, after], own);
    // Where the command could move no ref, one that moved is the user's doing, and so is what they staged with it.
    const isUsers = point.keepsRefs === true && git.some((change) => change.git?.part !== "index");
    const committed = new Set(isUsers ? git.map(({ path }) => path) : []);
    const doubtOf = (each: Difference): string | undefined => {
      if (committed.has(each.path)) return COMMITTED;
      return isShared && !isLoss(each) ? SHARED : undefined;
    };
    const ours = files.filter(({ path }) => !isUsers || !isGitsFile(this.bench.site, path));
    const changes: Change[] = [
      ...[...ours, ...this.journalsOf(point, after, ours)].map(
        (each): Change => ({ ...each, after: isUnseen(each.after) ? "unseen" : each.after, doubt: doubtOf(each) }),
      ),
      ...this.unreported(point),
      ...(isUsers || isShared ? [] : git),
      ...theirs.filter(({ path }) => !isGitsFile(this.bench.site, path)).map((each) => ({ ...each, doubt: THEIRS })),
    ];
    return changes.map((change) => ({ ...change, snapshot: point.before, number: point.number }));
  }

  /** A database's files go back together, changed or not. */
  private journalsOf({ before }: Point, after: string, changed: readonly Difference[]): Difference[] {
    const { snapshots } = this.bench;
    const paths = new Set(changed.map(({ path }) => path));
    const mains = new Set(
      changed.flatMap((each) => ((each.before ?? each.after)?.kind === "file" ? mainFileOf(each.path) : [])),
    );
    return [...mains].flatMap((main) => {
      const files = withJournals(main).map((path) => ({
        path,
        before: snapshots.at(before, path),
        after: snapshots.at(after, path),
      }));
      const hasJournal = files.slice(1).some((each) => each.before ?? each.after ?? entryAt(onDisk(each.path)));
      return hasJournal ? files.filter((each) => !paths.has(each.path) && !isUnseen(each.before)) : [];
    });
  }

  /** A write through a memory map is not reported, so the snapshot after a command may lack it. Its time tells. */
  private unreported({ isWhole, isShared, atMs, before, end }: Point): Change[] {
    if (!isWhole || isShared || !end) return [];
    const { snapshots } = this.bench;
    this.changeTimes ??= new Map(
      [...snapshots.below(snapshots.top(end.after), "")].flatMap(([path, { kind }]) => {
        const stats = kind === "file" && !isGitsFile(this.bench.site, path) ? entryAt(onDisk(path)) : undefined;
        return stats ? [[path, { changedMs: stats.ctimeMs, stamp: stampFrom(stats) }] as const] : [];
      }),
    );
    return [...this.changeTimes].flatMap(([path, { changedMs, stamp }]): Change[] => {
      if (changedMs < atMs - TICK_MS || changedMs > end.atMs - TICK_MS) return [];
      const [was, saved] = [snapshots.at(before, path), snapshots.at(end.after, path)];
      const isMissed = saved?.kind === "file" && saved.stamp !== stamp && stateOf(was) === stateOf(saved);
      return isMissed ? [{ path, before: was, after: "unseen" }] : [];
    });
  }
}
