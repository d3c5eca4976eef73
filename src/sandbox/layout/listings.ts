import { entryAt, textAt } from "../../platform/files.js";
import { changesReported, watchDirectory } from "../../platform/watch.js";

const MAX_LISTINGS = 500_000;

interface Kept<Listing> {
  readonly listing: Listing;
  readonly inode: number;
  /** Undefined where the directory changed so lately that a further change might leave the same time. */
  readonly changedMs: number | undefined;
  /** Set for as long as a watch has seen no change. */
  unwatch?: () => void;
}

/** What was made of each directory's entries, made again only when the directory has changed. */
export class Listings<Listing extends { readonly directories: readonly string[]; readonly isOpaque?: boolean }> {
  private readonly kept = new Map<string, Kept<Listing>>();
  private isCaughtUp = false;
  private mountTable: string | undefined;

  constructor(private readonly list: (directory: string) => Listing) {}

  /** For the rest of the turn in which this settles, a directory whose watch is silent is not even looked at. */
  async catchUp(): Promise<void> {
    await changesReported();
    // A new mount changes what a directory holds, and no watch reports it.
    const mountTable = textAt("/proc/self/mountinfo");
    if (mountTable !== this.mountTable) for (const path of this.kept.keys()) this.distrust(path);
    this.mountTable = mountTable;
    this.isCaughtUp = true;
    setImmediate(() => {
      this.isCaughtUp = false;
    });
  }

  /** A `root` is always looked at, since no watch covers the directories above it. A `busy` one is never watched. */
  of(directory: string, { isRoot, isBusy }: { isRoot: boolean; isBusy: boolean }): Listing | undefined {
    const known = this.kept.get(directory);
    if (known?.unwatch && this.isCaughtUp && !isRoot) return known.listing;
    const stats = entryAt(directory);
    const isSame = known !== undefined && known.inode === stats?.ino && known.changedMs === stats.ctimeMs;
    if (isSame && (known.unwatch || isBusy)) return known.listing;
    this.distrust(directory);
    if (!stats?.isDirectory()) return undefined;
    const unwatch = isBusy ? undefined : watchDirectory(directory, () => this.distrust(directory));
    const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
    const changedMs = Date.now() - stats.ctimeMs > tickMs ? stats.ctimeMs : undefined;
    // It may have changed just before the watch began.
    const isStill = isSame && (!unwatch || entryAt(directory)?.ctimeMs === stats.ctimeMs);
    const listing = isStill ? known.listing : this.list(directory);
    if (!isStill) this.distrustReplaced(listing.directories);
    if (this.kept.size > MAX_LISTINGS) this.clear();
    this.kept.set(directory, { listing, inode: stats.ino, changedMs, unwatch });
    // Whoever finds it so may unlock it, and look again in the same turn.
    if (listing.isOpaque) this.distrust(directory);
    return listing;
  }

  clear(): void {
    for (const { unwatch } of this.kept.values()) unwatch?.();
    this.kept.clear();
  }

  /** A watch follows its directory, and says nothing when another comes to have the same path. */
  private distrustReplaced(directories: readonly string[]): void {
    for (const path of directories) {
      const kept = this.kept.get(path);
      if (kept?.unwatch && entryAt(path)?.ino !== kept.inode) this.distrust(path);
    }
  }

  private distrust(directory: string): void {
    const kept = this.kept.get(directory);
    kept?.unwatch?.();
    if (kept) kept.unwatch = undefined;
  }
}
