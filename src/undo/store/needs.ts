import { type Contents, Damage } from "./contents.js";
import type { Point } from "./points.js";

export const snapshotsOf = ({ before, end }: Point): string[] => (end ? [before, end.after] : [before]);

/** The names in the store that some snapshots need. */
export class Needs {
  readonly names = new Set<string>();
  /** Some listing could not be read, so what is below it is not counted. */
  isDamaged = false;

  constructor(private readonly contents: Contents) {}

  /** Returns the names that nothing added before had needed. */
  add(snapshots: readonly string[]): string[] {
    const added: string[] = [];
    const need = (name: string): boolean => {
      if (this.names.has(name)) return false;
      this.names.add(name);
      added.push(name);
      return true;
    };
    const listings = [...snapshots];
    for (const id of listings) {
      try {
        // A file with a listing's content has the same name, so a listing that has been read is noted apart.
        if (!need(`${id}/`)) continue;
        need(id);
        for (const entry of this.contents.listing(id).values()) {
          if (entry.kind === "directory") listings.push(entry.id);
          if (entry.kind !== "file") continue;
          const { parts, list } = this.contents.namesOf(entry);
          for (const name of list ? [list, ...parts] : parts) need(name);
        }
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        this.isDamaged = true;
      }
    }
    return added;
  }
}
