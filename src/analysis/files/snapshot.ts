import { type Dirent, lstatSync, readlinkSync } from "node:fs";
import { perObject, remembered } from "../../model/memory.js";
import type { Site } from "../../model/site.js";
import { decode, systemPath } from "../../platform/bytes.js";
import { entriesIn } from "../../platform/files.js";
import { parentOf } from "../../platform/paths.js";
import { type Checkout, findCheckout } from "../site.js";

/** What may stand at a path. `made` is a file or a directory that the line creates; `unknown` may lead anywhere. */
export type Node =
  | { readonly kind: "missing" | "file" | "directory" | "made" | "unknown" }
  | { readonly kind: "link"; readonly target: string };

export function nodeOnDisk(path: string): Node {
  try {
    const stats = lstatSync(systemPath(path), { throwIfNoEntry: false });
    if (!stats) return { kind: "missing" };
    if (stats.isSymbolicLink()) return { kind: "link", target: decode(readlinkSync(systemPath(path), "buffer")) };
    return { kind: stats.isDirectory() ? "directory" : "file" };
  } catch {
    // What the gate cannot look at, a call by the same user cannot open.
    return { kind: "missing" };
  }
}

export interface Child {
  readonly name: string;
  readonly kind: "file" | "directory" | "link";
}

/** Keeps one value for each site. Every real call has a site of its own, so nothing outlives what the disk was then. */
export const perSite = <Value>(make: () => Value): ((site: Site) => Value) => perObject<Site, Value>(make);

function childrenOnDisk(directory: string): Child[] {
  const kindOf = (entry: Dirent): Child["kind"] =>
    entry.isDirectory() ? "directory" : entry.isSymbolicLink() ? "link" : "file";
  return entriesIn(directory)?.map((entry) => ({ name: entry.name, kind: kindOf(entry) })) ?? [];
}

/** Far longer than real paths are, and short enough to be looked up by recursion. */
const MAX_DIRECT_LENGTH = 512;

/** The disk before the line runs, with each fact looked up once. */
export class Snapshot {
  private readonly nodes = new Map<string, Node>();
  private readonly direct = new Map<string, boolean>();
  private readonly listings = new Map<string, readonly Child[]>();
  private readonly checkouts = new Map<string, Checkout | undefined>();

  private readonly findNode = (path: string): Node => {
    const above = this.nodes.get(parentOf(path));
    return above?.kind === "missing" ? above : nodeOnDisk(path);
  };

  private readonly findDirect = (path: string): boolean =>
    path !== "/proc" && path !== "/dev" && this.isDirect(parentOf(path)) && this.nodeAt(path).kind !== "link";

  nodeAt(path: string): Node {
    return remembered(this.nodes, path, this.findNode);
  }

  /** Whether it is sure of a tidy path, and of each directory above it, that it is no link and belongs to no process. */
  isDirect(path: string): boolean {
    return path === "" || (path.length <= MAX_DIRECT_LENGTH && remembered(this.direct, path, this.findDirect));
  }

  exists(path: string): boolean {
    return this.nodeAt(path).kind !== "missing";
  }

  childrenOf(directory: string): readonly Child[] {
    return remembered(this.listings, directory, childrenOnDisk);
  }

  checkoutAround(directory: string): Checkout | undefined {
    return remembered(this.checkouts, directory, findCheckout);
  }
}

export const snapshotOf: (site: Site) => Snapshot = perSite(() => new Snapshot());
