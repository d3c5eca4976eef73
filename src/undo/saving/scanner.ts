import type { Unsaved } from "../../analysis/files/unsavable.js";
import type { Environment, Site } from "../../model/site.js";
import { toBytes } from "../../platform/bytes.js";
import { entryAt, nameFor, textAt } from "../../platform/files.js";
import { Turns } from "../../platform/turns.js";
import { changesReported, watchDirectory } from "../../platform/watch.js";
import { BorrowedAccess } from "../access.js";
import { commonDirOf } from "../git-directories.js";
import { Damage } from "../store/contents.js";
import { type Extent, onDisk, stampFrom } from "../store/entries.js";
import { rewrite, Store } from "../store/store.js";
import { Folder, reachOf } from "./folder.js";
import { GitFacts } from "./git-facts.js";
import { Saver } from "./save.js";
import { type Surroundings, Walk } from "./walk.js";

export interface Scan {
  readonly snapshot: string;
  readonly unsaved: readonly Unsaved[];
  /** The store's generation when it began. */
  readonly generation: string;
}

export interface ScannerOptions {
  /** Without it, the whole workspace. */
  readonly part?: Extent;
  /** It looks only where the kernel has reported a change. */
  readonly watches?: boolean;
  readonly store?: Store;
}

/** All that a command with no limits of its own could change. */
export function wholeExtent(site: Site): Extent {
  const commonDir = commonDirOf(site);
  return { trees: [...site.workspaces.map(toBytes), ...(commonDir === undefined ? [] : [commonDir])].sort() };
}

/** Takes snapshots of one extent. Each reads only the files that have changed since the one before. */
export class Scanner {
  readonly store: Store;
  readonly extent: Extent;
  /** A file that it has seen has other names, which may lie outside its extent. */
  hasHardLinks = false;
  private readonly around: Surroundings;
  /** Holds the last snapshot of the whole workspace, for the next process to start from. */
  private readonly latestFile: string;
  private known: { top: Folder; generation: string; isTrusted: boolean; stopWatching?: () => void } | undefined;
  private readonly turns = new Turns();

  constructor(
    readonly site: Site,
    readonly env: Environment,
    { part, watches, store = Store.of(site) }: ScannerOptions = {},
  ) {
    this.store = store;
    this.extent = part ?? wholeExtent(site);
    this.latestFile = `${this.store.directory}/latest/${nameFor(site.workspaces.toSorted().join("\0"))}`;
    this.around = {
      site,
      env,
      contents: this.store.contents,
      facts: new GitFacts(site, env),
      access: new BorrowedAccess(),
      hasObjects: part === undefined,
      takesOutput: part?.names !== undefined,
      polled: watches ? new Map() : undefined,
    };
  }

  get isWhole(): boolean {
    return this.around.hasObjects;
  }

  scan(): Promise<Scan> {
    return this.inTurn(() => this.scanNow());
  }

  /** Looks at every file again, for what no watch reports, and saves nothing. */
  review(): Promise<void> {
    return this.inTurn(async () => {
      if (!this.known) return;
      for (const folder of this.known.top.all()) folder.markStale();
      await this.walk(this.known.generation, "from the last").finally(() => this.around.access.giveBack());
    });
  }

  /** One at a time, since they share what is known. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.turns.take(() =>
      work().catch((error: unknown) => {
        this.forget();
        throw error;
      }),
    );
  }

  forget(): void {
    this.known?.top.forget();
    this.known?.stopWatching?.();
    this.around.polled?.clear();
    this.known = undefined;
  }

  private async scanNow(): Promise<Scan> {
    const { store, around } = this;
    store.prepare();
    const generation = store.generation();
    if (around.polled) await changesReported();
    if (this.known?.generation !== generation || !this.known.isTrusted) this.forget();
    try {
      const top = (await this.walk(generation, "from the last")) ?? (await this.walk(generation, "afresh"));
      const last = top?.saved?.id;
      if (!top) throw new Damage();
      const saved = await new Saver(around).save(top);
      if (this.isWhole && saved.snapshot !== last) rewrite(this.latestFile, saved.snapshot);
      return { ...saved, generation };
    } finally {
      around.access.giveBack();
    }
  }

  /** Undefined where what was known of the last snapshot cannot be used. */
  private async walk(generation: string, start: "from the last" | "afresh"): Promise<Folder | undefined> {
    const walk = new Walk(this.around);
    try {
      const top = this.known ? await this.lookForChanges(this.known.top) : this.begin(generation, start);
      await walk.visit(top);
      this.hasHardLinks ||= walk.hasHardLinks;
      if (!walk.hasLostObjects) return top;
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      // Otherwise it has only been collected meanwhile.
      if (this.store.generation() === generation) this.store.noteDamage();
    }
    this.forget();
    return undefined;
  }

  private begin(generation: string, start: "from the last" | "afresh"): Folder {
    const { contents, polled, facts } = this.around;
    facts.refresh();
    const top = new Folder("", reachOf(this.extent));
    const id = start === "afresh" ? undefined : textAt(this.latestFile);
    if (id !== undefined) top.saved = { id, listing: contents.listing(id) };
    // Damage to the store must be noticed before a point counts on what was there.
    const known: NonNullable<typeof this.known> = { top, generation, isTrusted: true };
    const distrust = (name?: string): void => {
      const stats = name && entryAt(contents.pathOf(name));
      if (!name?.startsWith("draft-") && !(stats && (stats.nlink > 1 || contents.isSealed(name))))
        known.isTrusted = false;
    };
    known.stopWatching = polled && watchDirectory(contents.directory, distrust);
    known.isTrusted = !polled || known.stopWatching !== undefined;
    this.known = known;
    return top;
  }

  /** Adds what no watch reports: polled files, and output that git has stopped ignoring or begun to track. */
  private async lookForChanges(top: Folder): Promise<Folder> {
    const { polled, facts } = this.around;
    for (const [path, { folder, stamp }] of polled ?? []) {
      const stats = entryAt(onDisk(path));
      if (stats && stampFrom(stats) === stamp) continue;
      polled?.delete(path);
      folder.markStale();
    }
    if (!facts.refresh()) return top;
    for (const folder of top.all()) {
      for (const [name, entry] of folder.entries) {
        if (entry.kind !== "left-out" || entry.why !== "generated") continue;
        const isDirectory = entryAt(onDisk(`${folder.path}/${name}`))?.isDirectory() === true;
        if ((await facts.standingOf(folder, name, isDirectory)) !== "rebuilt") folder.markStale();
      }
    }
    return top;
  }
}
