// Watches the disks that one running command can write.
import { statfsSync } from "node:fs";
import type { Site } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { systemPath } from "../../platform/bytes.js";
import { targetAt } from "../../platform/files.js";
import { shortPath } from "../../policy/places.js";
import { DiskUse } from "../disk-use.js";
import { type Mounts, mountAt, showsDisk } from "../layout/mounts.js";
import { MIB } from "../limits.js";
import type { Family } from "./family.js";
import { type WriteCounter, writeCounterFor } from "./written.js";

/** A disk can fill by hundreds of megabytes in this time. */
const LOOK_EVERY_MS = 50;
/** Counting reads a file for each process, so it is done this seldom unless a disk is falling near its reserve. */
const COUNT_EVERY_MS = 1000;

interface Disk {
  readonly path: string;
  readonly counter: WriteCounter;
  readonly use: DiskUse;
  freeBytes: number;
}

/** What an ordinary user may still write. Undefined where the path has gone. */
function freeBytesAt(path: string): number | undefined {
  try {
    const { bavail, bsize } = statfsSync(systemPath(path));
    return bavail * bsize;
  } catch {
    return undefined;
  }
}

/** The first path on each disk that the command can write. Its private home and its caches are in the state directory. */
function writablePlaces({ root, workspaces, tempDirs, stateDir }: Site, mounts: Mounts): string[] {
  const writable = [root, ...workspaces, ...tempDirs, ...mounts.keys()].filter((path) => {
    const mount = mountAt(mounts, path);
    return showsDisk(mount) && mount.isWritable;
  });
  const places = new Map<number | undefined, string>();
  for (const path of [...writable, stateDir]) {
    const device = targetAt(path)?.dev;
    if (!places.has(device)) places.set(device, path);
  }
  return [...places.values()];
}

const keptFree = (site: Site, path: string, reserveBytes: number): Withheld => ({
  what: `the last ${Math.ceil(reserveBytes / MIB)} MiB of the disk that holds ${path === site.root ? "the workspace" : shortPath(site, path)}`,
  rules: [],
  advice:
    "The command was filling that disk, and was ended. What it wrote is still there: delete what is not needed. " +
    "A person can lower the limit with SALLYPORT_MIN_FREE_MB.",
});

export interface DiskTerms {
  readonly site: Site;
  readonly mounts: Mounts;
  readonly family: Family;
  readonly minFreeBytes: number;
  /** Called at most once. The command must not go on. */
  onFilling(withheld: Withheld): void;
}

/** Begins before the command's script runs. Returns the function that ends the watch. */
export function watchDisks({ site, mounts, family, minFreeBytes, onFilling }: DiskTerms): () => void {
  let countedAtMs = performance.now();
  const disks = writablePlaces(site, mounts).flatMap((path): Disk[] => {
    const freeBytes = freeBytesAt(path);
    if (!freeBytes) return [];
    const use = new DiskUse({ atMs: countedAtMs, freeBytes, writtenBytes: 0 }, minFreeBytes);
    return [{ path, counter: writeCounterFor(path), use, freeBytes }];
  });
  const timer = setInterval(() => {
    const atMs = performance.now();
    let isDue = atMs - countedAtMs >= COUNT_EVERY_MS;
    for (const disk of disks) {
      const freeBytes = freeBytesAt(disk.path) ?? disk.freeBytes;
      isDue ||= freeBytes < disk.freeBytes && disk.use.isNearReserve(freeBytes);
      disk.freeBytes = freeBytes;
    }
    if (!isDue) return;
    countedAtMs = atMs;
    const pids = family.members();
    const filling = disks.find(({ use, freeBytes, counter }) =>
      use.isFillingAt({ atMs, freeBytes, writtenBytes: counter(pids) }),
    );
    if (!filling) return;
    clearInterval(timer);
    onFilling(keptFree(site, filling.path, filling.use.reserveBytes));
  }, LOOK_EVERY_MS);
  return () => clearInterval(timer);
}
