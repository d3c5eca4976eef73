import { type Dirent, readdirSync } from "node:fs";
import type { TreeFilter } from "../../model/word.js";
import { findCheckout } from "../site.js";
import { type IgnoreLayer, Sieve } from "./filter.js";
import type { Layout } from "./layout.js";

/** How many directory entries one call may look at, over all its walks. */
const MAX_ENTRIES = 200_000;

export interface Entry {
  /** Where the program finds it. Below a followed link, this is not its real path. */
  readonly path: string;
  /** Every real path that it may stand for. */
  readonly real: readonly string[];
  readonly kind: "file" | "directory" | "link";
}

export interface Walk {
  readonly filter: TreeFilter;
  /** What is done with a link: nothing, the file behind it is opened, or a directory is entered as well. */
  readonly links: "keep" | "open" | "enter";
  /** Whether the inside of a directory can be left out. */
  readonly prunes?: (path: string, name: string) => boolean;
  readonly visit: (entry: Entry) => void;
}

interface Directory {
  readonly path: string;
  readonly real: string;
  readonly depth: number;
  readonly layers: readonly IgnoreLayer[];
}

type Child = Pick<Entry, "kind"> & { readonly name: string };

const childOf = (directory: string, name: string): string => (directory === "/" ? `/${name}` : `${directory}/${name}`);

function childrenOnDisk(directory: string): Child[] {
  const kindOf = (entry: Dirent): Entry["kind"] =>
    entry.isDirectory() ? "directory" : entry.isSymbolicLink() ? "link" : "file";
  try {
    return readdirSync(directory, { withFileTypes: true }).map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
  } catch {
    return [];
  }
}

/** Walks trees, with what the line has put in them, on one budget. */
export class Walker {
  constructor(
    private readonly layout: Layout,
    /** The files that git tracks around a directory, with the directories above them. */
    private readonly trackedAround: (root: string) => ReadonlySet<string> | undefined,
    private budget = MAX_ENTRIES,
  ) {}

  /** Visits what the filter selects below `root`, nearest first. False where it could not see all of it. */
  walk(root: string, { filter, links, prunes, visit }: Walk): boolean {
    const sieve = new Sieve(root, filter, filter.skipsIgnored ? findCheckout(root)?.root : undefined);
    const queue: Directory[] = [{ path: root, real: root, depth: 1, layers: sieve.outerLayers }];
    const entered = new Set([root]);
    const tracked = filter.trackedOnly ? this.trackedAround(root) : undefined;
    let isComplete = true;
    for (const directory of queue) {
      if (directory.depth > (filter.maxDepth ?? Infinity)) break;
      const children = this.childrenOf(directory.real);
      this.budget -= children.length + 1;
      if (this.budget < 0) return false;
      const layers = sieve.layersIn(
        directory.path,
        children.map(({ name }) => name),
        directory.layers,
      );
      for (const { name, kind } of children) {
        const path = childOf(directory.path, name);
        if (tracked && !tracked.has(path) && directory.real === directory.path) continue;
        const own = directory.real === directory.path ? path : childOf(directory.real, name);
        const target = kind === "link" && links !== "keep" ? this.layout.resolve(own, "follow") : undefined;
        const real = target?.paths ?? [own];
        const isTyped = !filter.type || filter.type === kind || (kind === "link" && links === "enter");
        if (isTyped && sieve.selects(path, name, layers)) {
          isComplete &&= target?.isCertain !== false;
          visit({ path, real, kind });
        }
        const mayEnter = kind === "directory" || (kind === "link" && links === "enter");
        if (!mayEnter || prunes?.(path, name) || !sieve.enters(path, name, layers)) continue;
        for (const inside of real.filter((each) => !entered.has(each))) {
          if (kind === "link") entered.add(inside);
          queue.push({ path, real: inside, depth: directory.depth + 1, layers });
        }
      }
    }
    return isComplete;
  }

  private childrenOf(directory: string): Child[] {
    const { layout } = this;
    if (layout.isUntouched) return childrenOnDisk(directory);
    return layout.originsOf(directory).flatMap((origin) => [
      ...childrenOnDisk(origin),
      ...layout.plannedIn(origin).flatMap((name) =>
        layout.nodesAt(childOf(origin, name)).flatMap(({ kind }): Child[] => {
          if (kind === "missing") return [];
          return [{ name, kind: kind === "made" ? "file" : kind === "unknown" ? "link" : kind }];
        }),
      ),
    ]);
  }
}
