// Reads snapshots. A snapshot is the id of the listing of `/`, which holds only the way to what it takes in.
import { remembered } from "../../model/memory.js";
import { type Contents, idOf } from "./contents.js";
import { type Entry, type Listing, stateOf } from "./entries.js";

export interface Difference {
  readonly path: string;
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
}

/** What git writes for its own use, and makes again or does without. */
const GIT_SCRATCH =
  /\/\.git\/(?:(?:worktrees|modules)\/.+\/)?(?:FETCH_HEAD|ORIG_HEAD|AUTO_MERGE|COMMIT_EDITMSG|gc\.(?:log|pid)|info\/refs|objects\/info)$/s;

/** Whether something was deleted or emptied. */
export const isLoss = ({ before, after }: Difference): boolean =>
  before !== undefined &&
  before.kind !== "left-out" &&
  (after === undefined || (after.kind === "file" && after.size === 0 && before.kind === "file" && before.size > 0));

const NOTHING: Listing = new Map();

const EMPTY_LISTING = idOf(Buffer.from("[]"));

/** While contained code runs, a sandbox holds some protected names with empty directories of this mode. */
const unlessPlaceholder = (entry: Entry | undefined): Entry | undefined =>
  entry?.kind === "directory" && (entry.mode & 0o1022) === 0o1000 && entry.id === EMPTY_LISTING ? undefined : entry;

export class Snapshots {
  private readonly listings = new Map<string, Listing>();

  constructor(private readonly contents: Contents) {}

  /** Empty for what is no directory. Throws `Damage`. */
  inside(entry: Entry | undefined): Listing {
    return entry?.kind === "directory"
      ? remembered(this.listings, entry.id, (id) => this.contents.listing(id))
      : NOTHING;
  }

  top(snapshot: string): Entry {
    return { kind: "directory", mode: 0, id: snapshot };
  }

  /** The entry at a path, or the one that was left out above it. */
  at(snapshot: string, path: string): Entry | undefined {
    let entry: Entry | undefined = this.top(snapshot);
    for (const name of path.split("/").slice(1)) if (entry?.kind !== "left-out") entry = this.inside(entry).get(name);
    return entry;
  }

  /** Everything below an entry, each directory before what it holds. */
  *below(entry: Entry | undefined, path: string): Generator<[string, Entry]> {
    for (const [name, child] of this.inside(entry)) {
      yield [`${path}/${name}`, child];
      yield* this.below(child, `${path}/${name}`);
    }
  }

  /**
   * What differs, each directory before what it holds. Below a directory that is left out afterwards, each former
   * entry differs, with that directory's entry as its `after`.
   */
  *differences(one: Entry | undefined, other: Entry | undefined, path = ""): Generator<Difference> {
    const [before, after] = [unlessPlaceholder(one), unlessPlaceholder(other)];
    if (GIT_SCRATCH.test(path) && before?.kind === after?.kind) return;
    const isFresh = before === undefined && after?.kind === "left-out" && after.why === "generated";
    if (stateOf(before) !== stateOf(after) && !isFresh) yield { path, before, after };
    if (before?.kind === "left-out") return;
    if (before?.kind === "directory" && after?.kind === "directory" && before.id === after.id) return;
    const [was, is] = [this.inside(before), this.inside(after)];
    const unknown = after?.kind === "left-out" ? after : undefined;
    for (const [name, entry] of was) yield* this.differences(entry, unknown ?? is.get(name), `${path}/${name}`);
    for (const [name, entry] of is) if (!was.has(name)) yield* this.differences(undefined, entry, `${path}/${name}`);
  }

  between(before: string, after: string): Generator<Difference> {
    return this.differences(this.top(before), this.top(after));
  }
}
