import type { Entry, Extent, LeftOut, Listing } from "../store/entries.js";

/** How much of a directory is taken in: all of it, or so much of each of some names. */
export type Reach = "all" | Map<string, Reach>;

export function reachOf({ trees, names = [] }: Extent): Reach {
  const top = new Map<string, Reach>();
  for (const [paths, isTree] of [
    [names, false],
    [trees, true],
  ] as const) {
    for (const path of paths) {
      let reach: Reach = top;
      const parts = path.split("/").slice(1);
      for (const [index, name] of parts.entries()) {
        if (reach === "all") break;
        const inner: Reach = isTree && index === parts.length - 1 ? "all" : (reach.get(name) ?? new Map());
        reach.set(name, inner);
        reach = inner;
      }
    }
  }
  return top;
}

/** What has to be copied. `newBytes` is the part that is not in the store yet. */
export interface Weight {
  files: number;
  bytes: number;
  newBytes: number;
}

/** A directory as it was last seen. */
export class Folder {
  /** All but the directories that are taken in, which are `folders`. */
  entries = new Map<string, Entry>();
  folders = new Map<string, Folder>();
  mode = 0;
  inode = 0;
  /** It is the top of a git checkout. */
  isCheckout = false;
  /** Its last saved listing, from which unchanged files are known. */
  saved: { readonly id: string; readonly listing: Listing } | undefined;
  /** It must be listed again. */
  isStale = true;
  /** It or something below it has changed since it was saved, or is not saved whole. */
  isUnsettled = true;
  weight: Weight | undefined;
  /** Entries that did not fit in this snapshot. */
  readonly dropped = new Map<string, LeftOut>();
  stopWatching: (() => void) | undefined;

  constructor(
    readonly path: string,
    readonly reach: Reach,
    readonly parent?: Folder,
  ) {}

  markStale(): void {
    this.isStale = true;
    this.unsettle();
  }

  unsettle(): void {
    for (let folder: Folder | undefined = this; folder; folder = folder.parent) {
      folder.isUnsettled = true;
      folder.weight = undefined;
    }
  }

  /** This and all the folders below it. */
  *all(): Generator<Folder> {
    yield this;
    for (const folder of this.folders.values()) yield* folder.all();
  }

  /** The folders that are not yet saved as they are, leaving out those that were dropped. */
  *unsettled(): Generator<Folder> {
    if (!this.isUnsettled) return;
    yield this;
    for (const [name, folder] of this.folders) if (!this.dropped.has(name)) yield* folder.unsettled();
  }

  get checkout(): Folder | undefined {
    return this.isCheckout ? this : this.parent?.checkout;
  }

  forget(): void {
    for (const folder of this.all()) folder.stopWatching?.();
  }
}
