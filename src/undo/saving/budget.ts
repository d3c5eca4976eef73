// Where not everything fits, the heaviest heaps are left out, so that they cannot crowd out a person's own few files.
import { UNDO_LIMITS, type Unsaved } from "../../analysis/files/unsavable.js";
import { LINKED_FROM_BYTES } from "../store/contents.js";
import type { Entry } from "../store/entries.js";
import type { Folder, Weight } from "./folder.js";

/** Each becomes a mount in the sandbox. */
const MAX_DROPS = 200;
/** Even a small file takes a block. */
const BLOCK_BYTES = 4096;
const NOTHING: Weight = { files: 0, bytes: 0, newBytes: 0 };

export class NoRoom extends Error {
  constructor(readonly why: Unsaved["why"]) {
    super("the workspace does not fit in an undo point");
  }
}

function weightOfEntry(entry: Entry): Weight {
  if (entry.kind !== "file" || entry.held === "committed") return NOTHING;
  const isCopied = entry.id === "" && (entry.held === undefined || entry.size < LINKED_FROM_BYTES);
  const newBytes = isCopied ? Math.max(entry.size, BLOCK_BYTES) : 0;
  return entry.held === "object" ? { ...NOTHING, newBytes } : { files: 1, bytes: entry.size, newBytes };
}

function* weightsIn(folder: Folder): Generator<[string, Weight]> {
  for (const [name, entry] of folder.entries) if (!folder.dropped.has(name)) yield [name, weightOfEntry(entry)];
  for (const [name, inner] of folder.folders) if (!folder.dropped.has(name)) yield [name, weightOf(inner)];
}

function weightOf(folder: Folder): Weight {
  if (folder.weight) return folder.weight;
  const sum = { ...NOTHING };
  for (const [, { files, bytes, newBytes }] of weightsIn(folder)) {
    sum.files += files;
    sum.bytes += bytes;
    sum.newBytes += newBytes;
  }
  folder.weight = sum;
  return sum;
}

function heaviestIn(folder: Folder, measure: keyof Weight): [string, number] {
  let heaviest: [string, number] = ["", -1];
  for (const [name, weight] of weightsIn(folder)) if (weight[measure] > heaviest[1]) heaviest = [name, weight[measure]];
  return heaviest;
}

/** Goes down for as long as one entry is a tenth of its directory, or the directory is a whole workspace. */
function dropHeaviest(folder: Folder, measure: keyof Weight, why: Unsaved["why"]): void {
  const [name, weight] = heaviestIn(folder, measure);
  const inner = folder.folders.get(name);
  const [next, nextWeight] = inner ? heaviestIn(inner, measure) : ["", 0];
  const isTop = folder.reach !== "all";
  if (inner && (nextWeight >= weight / 10 || (isTop && inner.folders.has(next)))) {
    dropHeaviest(inner, measure, why);
    return;
  }
  const entry = folder.entries.get(name);
  folder.dropped.set(name, { kind: "left-out", why, stamp: entry?.kind === "file" ? entry.stamp : undefined });
  folder.unsettle();
}

export function fitBudget(top: Folder, room: () => number): void {
  const limits = [
    ["files", UNDO_LIMITS.files, "many"],
    ["bytes", UNDO_LIMITS.bytes, "large"],
    ["newBytes", weightOf(top).newBytes > 0 ? room() : 0, "full"],
  ] as const;
  let drops = 0;
  for (const [measure, limit, why] of limits) {
    while (weightOf(top)[measure] > limit) {
      if (++drops > MAX_DROPS) throw new NoRoom(why);
      dropHeaviest(top, measure, why);
    }
  }
}
