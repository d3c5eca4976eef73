// What stands over a file that may not be opened.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { encode } from "../../../platform/bytes.js";
import { Turns } from "../../../platform/turns.js";
import type { Mounts } from "../../layout/mounts.js";
import type { ProcessSpace } from "../process-space.js";

/**
 * A device on a `nodev` mount cannot be opened, and a check for a regular file passes it over. Nothing can be written
 * to this one, so a watcher never sees it change.
 */
export const MASK = "/dev/full";

/** bubblewrap reads the whole mount table for each file that it binds, so more than this are mounted afterwards. */
const MAX_BY_BUBBLEWRAP = 40;
/** Where the mounts have a file here, it is the mask that is mounted afterwards. */
export const EMPTY_MASK = "/run/sallyport/empty";

export const hasManyMasks = (mounts: Mounts): boolean =>
  [...mounts.values()].filter(({ kind }) => kind === "blocked").length > MAX_BY_BUBBLEWRAP;

const escaped = (path: string): string =>
  path.replace(/[\0- \\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);

/** Mounts masks in a sandbox that has started. */
export class Masks {
  private readonly table: string;
  private space: ProcessSpace | undefined;
  /** The sandbox's mount and process namespaces. A process of its own may have moved to others. */
  private fds: number[] = [];
  private readonly turns = new Turns();

  constructor(
    private readonly mounts: Mounts,
    scratch: string,
  ) {
    this.table = `${scratch}/masks`;
  }

  /** Before its script runs: mounts those that were left out of bubblewrap's options. */
  async complete(space: ProcessSpace, firstPid: number): Promise<void> {
    this.space = space;
    for (const name of ["mnt", "pid"]) this.fds.push(openSync(`/proc/${firstPid}/ns/${name}`, "r"));
    if (hasManyMasks(this.mounts))
      await this.cover([...this.mounts].flatMap(([path, { kind }]) => (kind === "blocked" ? path : [])));
  }

  /** It throws if any of the files could not be covered, having tried them all. `source` is a path in the sandbox. */
  cover(paths: readonly string[], source?: string): Promise<void> {
    return this.turns.take(async () => {
      const { space, fds } = this;
      if (!space || fds.length === 0) return;
      const mask = source ?? (this.mounts.has(EMPTY_MASK) ? EMPTY_MASK : MASK);
      const rows = paths.map((path) => `${escaped(mask)} ${escaped(path)} none rbind,ro,nodev,nosuid,noexec 0 0\n`);
      writeFileSync(this.table, encode(rows.join("")));
      // It enters the sandbox's mounts only once it is loaded, and there it needs a /proc in which it appears.
      const mount = [space.program("mount"), "-N", "/proc/self/fd/3", "-n", "-c", "-a", "-T", this.table];
      await space.run("nsenter", ["--pid=/proc/self/fd/4", ...mount], "", fds);
    });
  }

  close(): void {
    for (const fd of this.fds.splice(0)) closeSync(fd);
  }
}
