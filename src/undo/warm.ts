// Points in a process that lives on: it knows what has changed without a walk, and follows background jobs.
import { findCheckout } from "../analysis/site.js";
import type { Environment, Site } from "../model/site.js";
import { Turns } from "../platform/turns.js";
import type { PointOrder } from "./due.js";
import { scanAndKeep } from "./saving/record.js";
import { Scanner, wholeExtent } from "./saving/scanner.js";
import { authored } from "./store/authors.js";
import { collectIfDue } from "./store/collect.js";
import { addPoint, newestNumber, type Point, pointsIn, savePoint } from "./store/points.js";
import { type Difference, isLoss, Snapshots } from "./store/snapshots.js";
import { dayOfUse } from "./store/store.js";
import { type OpenPoint, openPoint, scannerFor } from "./take.js";

const TICK_MS = 1000;
const REVIEW_MS = 60_000;
const MAX_WORKSPACES = 4;

export interface FollowedPoint extends OpenPoint {
  /** The command's last process has ended, perhaps some time after the command. */
  release(hasLingered: boolean): Promise<void>;
}

/** The last snapshot, and the background point that ends with it. */
interface Trail {
  readonly snapshot: string;
  readonly number: number;
  readonly point?: Point;
}

/** One set of workspaces. What changes there between commands, while some job lives on, goes into shared points. */
class Watched {
  private readonly jobs = new Set<PointOrder>();
  private commands = 0;
  /** The open points that take in only some paths. */
  private parts = 0;
  private gitScanner: Scanner | undefined;
  private trail: Trail | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly turns = new Turns();

  private readonly reviewing = setInterval(() => this.scanner.review().catch(() => undefined), REVIEW_MS).unref();

  constructor(private readonly scanner: Scanner) {}

  close(): void {
    clearInterval(this.reviewing);
    this.scanner.forget();
    this.gitScanner?.forget();
  }

  get isInUse(): boolean {
    return this.jobs.size + this.commands + this.parts > 0;
  }

  /** Takes a snapshot that no point holds, so that the next one has only to look at what changes. */
  async getReady(): Promise<void> {
    const { store } = this.scanner;
    await this.scanner.scan();
    await this.collect({ day: dayOfUse(store.stateDir), number: newestNumber(store) });
  }

  /** Once contents are removed, the next snapshot looks at every file. No command should wait for either. */
  private async collect(point: Pick<Point, "day" | "number">): Promise<void> {
    const { store } = this.scanner;
    const generation = store.generation();
    await collectIfDue(store, point);
    if (store.generation() !== generation) await this.scanner.scan();
  }

  /** Most git commands write their directory alone, so that one is watched too. Other paths seldom come again. */
  async openPart(order: PointOrder, site: Site, env: Environment): Promise<FollowedPoint> {
    const isGit = order.paths?.length === 1 && order.paths[0] === findCheckout(site.root)?.commonDir;
    const scanner = (isGit && this.gitScanner) || scannerFor(order, site, env, isGit);
    if (isGit) this.gitScanner = scanner;
    this.parts += 1;
    const opened = await openPoint(order, scanner, "later").catch((error) => {
      this.parts -= 1;
      throw error;
    });
    const release = async (): Promise<void> => {
      const point = await opened.close();
      this.parts -= 1;
      if (point) await collectIfDue(scanner.store, point).catch(() => undefined);
    };
    return { ...opened, release };
  }

  async open(order: PointOrder): Promise<FollowedPoint> {
    await this.tick();
    this.commands += 1;
    // It is closed in time, so it never counts as shared.
    const opened = await openPoint({ ...order, ownMs: Infinity }, this.scanner, "later").catch((error) => {
      this.commands -= 1;
      throw error;
    });
    let closing: Promise<Point | undefined> | undefined;
    const end = async (): Promise<Point | undefined> => {
      clearTimeout(overdue);
      const point = await opened.close();
      this.trail = point?.end && { snapshot: point.end.after, number: point.end.number };
      this.commands -= 1;
      this.jobs.add(order);
      this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
      return point;
    };
    const close = (): Promise<Point | undefined> => {
      closing ??= end();
      return closing;
    };
    let isOverdue = false;
    const overdue = setTimeout(() => {
      isOverdue = true;
      void close();
    }, order.ownMs).unref();
    const release = async (hasLingered: boolean): Promise<void> => {
      const point = await close();
      if (hasLingered || isOverdue) await this.tick();
      this.jobs.delete(order);
      if (this.jobs.size === 0) {
        clearInterval(this.timer);
        this.timer = undefined;
      }
      if (point) await this.collect(point).catch(() => undefined);
    };
    return { ...opened, close, release };
  }

  private tick(): Promise<void> {
    return this.turns.take(() => this.follow()).catch(() => undefined);
  }

  private async follow(): Promise<void> {
    const { trail, scanner } = this;
    const job = [...this.jobs].at(-1);
    if (!job || !trail || this.commands > 0) return;
    const atMs = Date.now();
    this.trail = await scanAndKeep(scanner, ({ snapshot }) =>
      snapshot === trail.snapshot ? trail : this.record(job, trail, snapshot, atMs),
    );
    if (this.trail !== trail && this.trail.point) await this.collect(this.trail.point);
  }

  /** Edits join the point before them. A loss starts a new one, whose `before` has the file as it last was. */
  private record({ occasion }: PointOrder, trail: Trail, after: string, atMs: number): Trail {
    const { store } = this.scanner;
    const number = newestNumber(store);
    const end = { after, atMs, number, hasChanges: true };
    const day = dayOfUse(store.stateDir);
    const draft = {
      ...occasion,
      atMs,
      day,
      isWhole: true,
      isShared: true,
      sinceNumber: trail.number,
      before: trail.snapshot,
      end,
    };
    const others = number === trail.number ? [] : pointsIn(store, trail.number);
    const changes: Difference[] = authored(new Snapshots(store.contents), { ...draft, number: 0 }, after, others).own;
    if (changes.length === 0) return { snapshot: after, number };
    const joined = trail.point?.number === number && !changes.some(isLoss) ? { ...trail.point, end } : undefined;
    if (joined) savePoint(store, joined);
    const point = joined ?? addPoint(store, draft);
    return { snapshot: after, number: point.number, point };
  }
}

export class WarmPoints {
  private readonly watched = new Map<string, Watched>();

  open(order: PointOrder, site: Site, env: Environment): Promise<FollowedPoint> {
    const watched = this.watch(site, env);
    return order.paths ? watched.openPart(order, site, env) : watched.open(order);
  }

  getReady(site: Site, env: Environment): Promise<void> {
    return this.watch(site, env).getReady();
  }

  private watch(site: Site, env: Environment): Watched {
    const key = JSON.stringify([site.stateDir, site.repository, site.home, wholeExtent(site)]);
    const watched = this.watched.get(key) ?? new Watched(new Scanner(site, env, { watches: true }));
    this.watched.delete(key);
    for (const [other, old] of [...this.watched].slice(0, 1 - MAX_WORKSPACES)) {
      if (!old.isInUse && this.watched.delete(other)) old.close();
    }
    this.watched.set(key, watched);
    return watched;
  }
}
