// What a person can undo in one workspace, for the command line and the inbox.
import type { Environment, Site } from "../model/site.js";
import { toBytes } from "../platform/bytes.js";
import { randomId } from "../platform/hash.js";
import { isWithin } from "../platform/paths.js";
import { withJournals } from "./databases.js";
import { isGitsFile } from "./git-directories.js";
import { Applier } from "./restoring/apply.js";
import { type Change, keyOf, stateOfValue } from "./restoring/change.js";
import { ChangeReader } from "./restoring/change-reader.js";
import { formerChanges, formerPointsOf } from "./restoring/format-1.js";
import { planRepairs } from "./restoring/plan.js";
import { isCarriedOut, type Repair } from "./restoring/repair.js";
import { Workbench } from "./restoring/workbench.js";
import { beginPoint, endPoint } from "./saving/record.js";
import { prunedSessions } from "./store/collect.js";
import { Damage } from "./store/contents.js";
import { numbersIn, type Point, pointsIn, readPoint } from "./store/points.js";
import { Store } from "./store/store.js";

/** A command that can be undone. */
export interface Undoable extends Pick<Point, "id" | "command" | "agent" | "session" | "isShared"> {
  /** Absent where its record is damaged. */
  readonly atMs?: number;
  /** False where it changed nothing that undo covers. */
  readonly hasChanges: boolean;
  /** Absent for one of format 1, or one whose record is damaged. */
  readonly point?: Point;
}

export interface Narrowing {
  /** Absolute. Only these files and directories go back. */
  readonly paths?: readonly string[];
  /** Also take back what someone else has changed since. */
  readonly force?: boolean;
}

/** Its own, or where the repository has gone, the one whose points were taken around this directory. */
function storeFor(site: Site): Store {
  const own = Store.of(site);
  const wasHere = (store: Store): boolean => pointsIn(store).some(({ root }) => isWithin(site.root, root));
  return numbersIn(own).length > 0 ? own : (Store.all(site.stateDir).find(wasHere) ?? own);
}

export class History {
  readonly bench: Workbench;
  private readonly points: readonly Point[];
  private readonly reader: ChangeReader;

  constructor(
    readonly site: Site,
    env: Environment,
  ) {
    this.bench = new Workbench(site, env, storeFor(site));
    this.points = pointsIn(this.bench.store);
    this.reader = new ChangeReader(this.bench, this.points);
  }

  /** Newest first. Each checkout of a repository has its own. */
  commands(): Undoable[] {
    const present = numbersIn(this.bench.store).flatMap((number): Undoable[] => {
      const point = readPoint(this.bench.store, number);
      if (!point) return [{ id: `damaged-${number}`, command: "a command whose record is damaged", hasChanges: true }];
      return this.concerns(point) ? [{ ...point, hasChanges: point.end?.hasChanges ?? true, point }] : [];
    });
    const former = formerPointsOf(this.site).map(({ id, atMs, command }) => ({ id, atMs, command, hasChanges: true }));
    return [...present.reverse(), ...former];
  }

  /** Whether some of a session's points are no longer kept. */
  isPruned(session: string): boolean {
    return prunedSessions(this.bench.store).includes(session);
  }

  private concerns({ root, before, end }: Point): boolean {
    const { snapshots } = this.bench;
    if (root === this.site.root || (isWithin(this.site.root, root) && !this.site.checkouts.includes(root))) return true;
    const here = toBytes(this.site.root);
    try {
      const differences = snapshots.differences(
        snapshots.at(before, here),
        snapshots.at(end?.after ?? before, here),
        here,
      );
      return [...differences].some(
        ({ path }) => path !== here && !isGitsFile(this.site, path) && !isWithin(path, toBytes(root)),
      );
    } catch {
      return false;
    }
  }

  /** What these commands changed, oldest first. Throws `Damage` where the record of one cannot be read. */
  async changesOf(commands: readonly Undoable[]): Promise<Change[]> {
    const points = commands.flatMap(({ point }) => point ?? []).sort((a, b) => a.number - b.number);
    const former = commands.filter(({ point }) => !point);
    if (former.some(({ atMs }) => atMs === undefined)) throw new Damage();
    this.bench.store.prepare();
    const [oldest] = former.map(({ id }) => id).sort();
    const changes = oldest === undefined ? [] : [await formerChanges(this.bench, oldest)];
    for (const point of points) changes.push(await this.reader.changesOf(point));
    return changes.flat();
  }

  /** What undoing these commands would do now. It changes nothing. */
  async plan(commands: readonly Undoable[], { paths, force = false }: Narrowing = {}): Promise<Repair[]> {
    const wanted = paths?.flatMap((path) => withJournals(toBytes(path)));
    const changes = (await this.changesOf(commands)).filter(
      ({ path }) => wanted?.some((each) => isWithin(path, each)) ?? true,
    );
    const newest = Math.max(...commands.map(({ point }) => point?.number ?? Infinity));
    const sessions = new Set(commands.flatMap(({ session }) => session ?? []));
    const later = [];
    for (const point of changes.length === 0 ? [] : this.points) {
      if (point.number > newest && point.end?.hasChanges && !point.isShared && sessions.has(point.session ?? ""))
        later.push(
          await this.reader.filesOf(point).then(
            ({ own }) => own,
            () => [],
          ),
        );
    }
    return planRepairs(this.bench, { changes, later: later.flat(), force });
  }

  /**
   * Carries out what was shown, after taking a point of its own, so that it can be undone in turn. What has changed
   * since it was shown stays as it is. Returns the repairs that could not be made.
   */
  async undo(commands: readonly Undoable[], narrowing: Narrowing, shown: readonly Repair[]): Promise<Repair[]> {
    const seen = new Map(shown.map((repair) => [keyOf(repair), repair]));
    const repairs = (await this.plan(commands, narrowing)).map((repair): Repair => {
      const was = seen.get(keyOf(repair));
      const isAsShown = was?.action === repair.action && stateOfValue(was.now) === stateOfValue(repair.now);
      // A database in use changes all the time.
      if (isAsShown || !isCarriedOut(repair) || (was && narrowing.force)) return repair;
      return { ...repair, action: "keep", why: "it has changed since it was shown", isDisputed: true };
    });
    const active = repairs.filter(isCarriedOut);
    const scanner = this.bench.scanner({
      trees: [...new Set(active.flatMap(({ git }) => git?.gitDir ?? []))],
      names: active.flatMap(({ path, git }) => (git ? [] : withJournals(path))),
    });
    const occasion = { id: randomId(), command: "sallyport undo", root: this.site.root };
    const own = active.length > 0 ? await beginPoint(scanner, occasion) : undefined;
    const isUnsaved = ({ path }: Repair): boolean =>
      !narrowing.force && own?.scan.unsaved.some((each) => isWithin(path, toBytes(each.path))) === true;
    const safe = repairs.map(
      (repair): Repair =>
        isCarriedOut(repair) && !repair.git && isUnsaved(repair)
          ? { ...repair, action: "keep", why: "what is there now cannot be saved" }
          : repair,
    );
    const applier = new Applier(this.bench);
    try {
      await applier.apply(safe);
    } finally {
      if (own) await endPoint(scanner, own.point);
    }
    return [...safe.filter(({ action }) => action === "keep"), ...applier.failed];
  }

  close(): void {
    this.bench.dispose();
  }
}
