// What one command changed.
import { remembered } from "../../model/memory.js";
import { ancestorsOf, entryAt } from "../../platform/files.js";
import { mainFileOf, withJournals } from "../databases.js";
import { authored } from "../store/authors.js";
import { type Entry, onDisk, stampFrom, stateOf } from "../store/entries.js";
import type { Point } from "../store/points.js";
import { type Difference, isLoss } from "../store/snapshots.js";
import { branchIn, type GitItem, type GitState, STATE_FILE, savedGitState } from "./git-state.js";
import type { Workbench } from "./workbench.js";

/** An open point this old has lost its command. */
const OPEN_FOR_MS = 10 * 60_000;
/** File times lag the clock by up to this. */
const TICK_MS = 12;

export type Value = Entry | { readonly kind: "git"; readonly value: string } | undefined;

/** A file, or a part of git's state. */
export interface Change {
  /** For git's state, the file that a staged entry is of, or else the git directory. */
  readonly path: string;
  readonly git?: GitItem;
  readonly before: Value;
  /** `unseen` where the command is known to have changed it, but not to what. */
  readonly after: Value | "unseen";
  /** The snapshot that `before` is from, and its point. */
  readonly snapshot?: string;
  readonly number?: number;
  /** Why it may be someone else's. */
  readonly doubt?: string;
}

export const keyOf = ({ path, git }: Pick<Change, "path" | "git">): string =>
  git ? `${git.gitDir}\0${git.part} ${git.name}` : path;

export const stateOfValue = (value: Value): string => (value?.kind === "git" ? value.value : stateOf(value));

export const gitValue = (value: string | undefined): Value =>
  value === undefined ? undefined : { kind: "git", value };

const isUnseen = (entry: Entry | undefined): boolean => entry?.kind === "left-out" && entry.why !== "secret";

const SHARED = "it changed while the command ran in the background, so the change may be yours";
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
    const { files, git } = await this.partGit(point, after, own);
    const changes: Change[] = [
      ...[...files, ...this.journalsOf(point, after, files)].map(
        (each): Change => ({
          ...each,
          after: isUnseen(each.after) ? "unseen" : each.after,
          doubt: isShared && !isLoss(each) ? SHARED : undefined,
        }),
      ),
      ...this.unreported(point, new Set([...own, ...theirs].map(({ path }) => path))),
      // Code in a sandbox cannot move a ref.
      ...git.map((change) => ({ ...change, doubt: isShared ? SHARED : undefined })),
      ...theirs.filter(({ path }) => !path.includes("/.git/")).map((each) => ({ ...each, doubt: THEIRS })),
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
  private unreported({ isWhole, isShared, atMs, before, end }: Point, seen: ReadonlySet<string>): Change[] {
    if (!isWhole || isShared || !end) return [];
    const { snapshots } = this.bench;
    this.changeTimes ??= new Map(
      [...snapshots.below(snapshots.top(end.after), "")].flatMap(([path, { kind }]) => {
        const stats = kind === "file" && !path.includes("/.git/") ? entryAt(onDisk(path)) : undefined;
        return stats ? [[path, { changedMs: stats.ctimeMs, stamp: stampFrom(stats) }] as const] : [];
      }),
    );
    return [...this.changeTimes].flatMap(([path, { changedMs, stamp }]): Change[] => {
      if (changedMs < atMs - TICK_MS || changedMs > end.atMs - TICK_MS || seen.has(path)) return [];
      const saved = snapshots.at(end.after, path);
      return saved?.kind === "file" && saved.stamp !== stamp
        ? [{ path, before: snapshots.at(before, path), after: "unseen" }]
        : [];
    });
  }

  /** Turns changes to the files of a working git directory into changes to its state. */
  private async partGit(
    point: Point,
    after: string,
    all: readonly Difference[],
  ): Promise<{ files: Difference[]; git: Change[] }> {
    const { snapshots } = this.bench;
    const answers = new Map<string, boolean>();
    const isGitDir = (path: string): boolean =>
      remembered(answers, path, () =>
        [point.before, after].every((snapshot) => {
          const inside = snapshots.inside(snapshots.at(snapshot, path));
          return inside.has("HEAD") && (inside.has("commondir") || (inside.has("objects") && inside.has("refs")));
        }),
      );
    const byGitDir = new Map<string | undefined, Difference[]>();
    for (const difference of all) {
      const gitDir = /\.git\//.test(difference.path) ? ancestorsOf(difference.path).find(isGitDir) : undefined;
      remembered(byGitDir, gitDir, () => []).push(difference);
    }
    const parted = { files: byGitDir.get(undefined) ?? [], git: [] as Change[] };
    for (const [gitDir, differences] of byGitDir) {
      if (gitDir === undefined) continue;
      const named = (pattern: RegExp): Difference[] =>
        differences.filter(({ path }) => pattern.test(path.slice(gitDir.length + 1)));
      const [state, logs, objects] = [
        named(STATE_FILE),
        named(/^logs(?:$|\/(?!refs\/stash$))/),
        named(/^(?:objects|lfs)(?:\/|$)/),
      ];
      const changes = state.length === 0 ? [] : await this.gitChanges(point, after, gitDir).catch(() => undefined);
      const hasShrunk = ({ before, after }: Difference): boolean =>
        before !== undefined &&
        (after === undefined || (before.kind === "file" && after.kind === "file" && after.size < before.size));
      const handled = new Set([...(changes ? state : []), ...logs.filter((each) => !hasShrunk(each)), ...objects]);
      parted.files = parted.files.concat(
        differences.filter(
          (each) =>
            !handled.has(each) && (each.before || !/\/\w+_(?:HEAD|EDITMSG)$/.test(each.path) || changes?.length),
        ),
      );
      parted.git = parted.git.concat(changes ?? []);
      if (objects.some(({ before }) => before?.kind === "file" && before.held === "object"))
        parted.git.push({
          path: gitDir,
          git: { gitDir, part: "objects", name: "" },
          before: gitValue(point.before),
          after: "unseen",
        });
    }
    return parted;
  }

  private async gitChanges(point: Point, afterSnapshot: string, gitDir: string): Promise<Change[]> {
    const stateIn = (snapshot: string): Promise<GitState> => savedGitState(this.bench, snapshot, gitDir);
    const [before, after] = await Promise.all([stateIn(point.before), stateIn(afterSnapshot)]);
    const workTree = gitDir.endsWith("/.git") ? gitDir.slice(0, -"/.git".length) : this.bench.site.root;
    return [...new Set([...before.keys(), ...after.keys()])].flatMap((key): Change[] => {
      if (before.get(key) === after.get(key)) return [];
      const [part, name] = [key.slice(0, key.indexOf(" ")) as GitItem["part"], key.slice(key.indexOf(" ") + 1)];
      // What a fetch or a push has learnt of a remote stays true.
      if (name.startsWith("refs/remotes/") && part === "ref" && after.has(key) && !branchIn(after.get(key))) return [];
      const path = part === "index" ? `${workTree}/${name}` : gitDir;
      return [
        { path, git: { gitDir, part, name }, before: gitValue(before.get(key)), after: gitValue(after.get(key)) },
      ];
    });
  }
}
