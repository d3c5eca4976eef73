// Mount points that are made on the user's disk. Runs of any repository may share one, and it goes with the last of them.
import { mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import type { Site } from "../../model/site.js";
import { systemPath } from "../../platform/bytes.js";
import { entryAt, nameFor, namesIn, replaceFile, textAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { isRunning } from "../../platform/liveness.js";

export type Release = () => void | Promise<void>;

export interface MountPoint {
  readonly path: string;
  /** Those that were made for it, innermost first. */
  readonly directories: readonly string[];
}

const RECORD = "record";

/** A file name that tells whether the process that chose it is still alive. */
export const ownedName = (): string => `${process.pid}-${randomId()}`;

export const isOrphan = (name: string): boolean => !isRunning(Number.parseInt(name, 10));

export function removeIfEmpty(directory: string): void {
  try {
    rmdirSync(systemPath(directory));
  } catch {
    // The user has put something there, or has removed it.
  }
}

/** Those in use, and those that a killed helper has left. */
export const mountPointsOf = ({ stateDir }: Site): MountPoint[] =>
  namesIn(`${stateDir}/sandbox/holds`).flatMap((name) =>
    JSON.parse(textAt(`${stateDir}/sandbox/holds/${name}/${RECORD}`) ?? "[]"),
  );

export function hold({ stateDir }: Site, point: MountPoint): Release {
  const directory = `${stateDir}/sandbox/holds/${nameFor(point.path)}`;
  const own = `${directory}/${ownedName()}`;
  mkdirSync(directory, { recursive: true });
  writeFileSync(own, "");
  replaceFile(`${directory}/${RECORD}`, JSON.stringify(point));
  return () => {
    rmSync(own, { force: true });
    if (!namesIn(directory).every(isOrphan)) return;
    rmSync(directory, { recursive: true, force: true });
    // The date tells a file that was never touched from one that was left empty.
    const stats = entryAt(point.path);
    if (stats?.isFile() && stats.size === 0 && stats.mtimeMs === 0) rmSync(systemPath(point.path));
    point.directories.forEach(removeIfEmpty);
  };
}
