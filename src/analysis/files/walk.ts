import { walkLevels } from "../../platform/walk.js";
import { type Filter, type IgnoreLayer, Sieve } from "./filter.js";
import { childOf, type Layout } from "./layout.js";
import type { Child } from "./snapshot.js";

/** How many directory entries one call may look at, over all its walks. */
const MAX_ENTRIES = 200_000;
/** A directory that an earlier walk has listed counts for less, since a copy or a move looks at its source thrice. */
const REVISIT_COST = 0.2;

export interface Entry {
  /** Where the program finds it. Below a followed link, this is not its real path. */
  readonly path: string;
  /** Every real path that it may stand for. */
  readonly real: readonly string[];
  readonly kind: Child["kind"];
}

export interface Walk {
  readonly filter: Filter;
  /** What is done with a link: nothing, the file behind it is opened, or a directory is entered as well. */
  readonly links: "keep" | "open" | "enter";
  /** Whether the inside of a directory can be left out. */
  readonly prunes?: (path: string, name: string) => boolean;
  /** A quick test of whether a file is of any interest, which spares most files the costly ignore rules. */
  readonly wants?: ((path: string) => boolean) | undefined;
  readonly visit: (entry: Entry) => void;
}

interface Directory {
  readonly path: string;
  readonly real: string;
  readonly layers: readonly IgnoreLayer[];
}

/** Walks trees, with what the line has put in them, on one budget. */
export class Walker {
  private readonly listed = new Set<string>();

  constructor(
    private readonly layout: Layout,
    /** The files that git tracks around a directory, with the directories above them. */
    private readonly trackedAround: (root: string) => ReadonlySet<string> | undefined,
    private budget = MAX_ENTRIES,
  ) {}

  /** Visits what the filter selects below `root`, nearest first. False where it could not see all of it. */
  walk(root: string, walk: Walk): boolean {
    const { filter, links, prunes, visit } = walk;
    const sieve = new Sieve(root, filter, this.layout.snapshot);
    const tracked = filter.trackedOnly ? this.trackedAround(root) : undefined;
    const top: Directory = { path: root, real: root, layers: sieve.outerLayers };
    const entered = new Set([root]);
    let isComplete = true;
    const isWithinBudget = walkLevels([top], filter.maxDepth, (directory) => {
      const below: Directory[] = [];
      const children = this.childrenOf(directory.real);
      this.budget -= (children.length + 1) * (this.listed.has(directory.real) ? REVISIT_COST : 1);
      this.listed.add(directory.real);
      if (this.budget < 0) return undefined;
      const isDirect = directory.real === directory.path;
      const layers = sieve.layersIn(directory.path, children, directory.layers);
      for (const { name, kind } of children) {
        const path = childOf(directory.path, name);
        if (isDirect && (tracked?.has(path) === false || (kind === "file" && walk.wants?.(path) === false))) continue;
        const own = isDirect ? path : childOf(directory.real, name);
        const target = kind === "link" && links !== "keep" ? this.layout.resolve(own, "follow") : undefined;
        const real = target?.paths ?? [own];
        const isFollowed = kind === "link" && links === "enter";
        if ((isFollowed || (filter.type ?? kind) === kind) && sieve.selects(path, name, layers)) {
          isComplete &&= target?.isCertain !== false;
          visit({ path, real, kind });
        }
        if (!(kind === "directory" || isFollowed) || prunes?.(path, name) || !sieve.enters(path, name, layers))
          continue;
        for (const inside of real.filter((each) => !entered.has(each))) {
          if (isFollowed) entered.add(inside);
          below.push({ path, real: inside, layers });
        }
      }
      return below;
    });
    return isWithinBudget && isComplete;
  }

  private childrenOf(directory: string): readonly Child[] {
    const { layout } = this;
    if (layout.isUntouched) return layout.snapshot.childrenOf(directory);
    return layout.originsOf(directory).flatMap((origin) => [
      ...layout.snapshot.childrenOf(origin),
      ...layout.plannedIn(origin).flatMap((name) =>
        layout.nodesAt(childOf(origin, name)).flatMap(({ kind }): Child[] => {
          if (kind === "missing") return [];
          return [{ name, kind: kind === "made" ? "file" : kind === "unknown" ? "link" : kind }];
        }),
      ),
    ]);
  }
}
