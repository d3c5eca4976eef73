import { type Dirent, readdirSync } from "node:fs";
import type { Site } from "../../model/site.js";
import { type Checkout, findCheckout } from "../site.js";
import { type Node, nodeOnDisk } from "./layout.js";

export interface Child {
  readonly name: string;
  readonly kind: "file" | "directory" | "link";
}

export function remembered<Key, Value>(memory: Map<Key, Value>, key: Key, find: (key: Key) => Value): Value {
  if (!memory.has(key)) memory.set(key, find(key));
  return memory.get(key) as Value;
}

/** Keeps one value for each site. Every real call has a site of its own, so nothing outlives what the disk was then. */
export function perSite<Value>(make: () => Value): (site: Site) => Value {
  const values = new WeakMap<Site, Value>();
  return (site) => values.get(site) ?? (values.set(site, make()).get(site) as Value);
}

function childrenOnDisk(directory: string): Child[] {
  const kindOf = (entry: Dirent): Child["kind"] =>
    entry.isDirectory() ? "directory" : entry.isSymbolicLink() ? "link" : "file";
  try {
    return readdirSync(directory, { withFileTypes: true }).map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
  } catch {
    return [];
  }
}

/** The disk before the line runs, with each fact looked up once. */
export class Snapshot {
  private readonly nodes = new Map<string, Node>();
  private readonly listings = new Map<string, readonly Child[]>();
  private readonly checkouts = new Map<string, Checkout | undefined>();

  nodeAt(path: string): Node {
    return remembered(this.nodes, path, nodeOnDisk);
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
