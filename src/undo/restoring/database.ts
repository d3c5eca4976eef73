// SQLite databases that a program has open.
import { readFileSync } from "node:fs";
import { fromBytes } from "../../platform/bytes.js";
import { entryAt } from "../../platform/files.js";
import { allProcesses, filesHeldBy } from "../../platform/proc.js";
import { copyDatabase } from "../../store/driver.js";
import { isDatabase, withJournals } from "../databases.js";
import { onDisk } from "../store/entries.js";
import type { Change } from "./change.js";
import type { Workbench } from "./workbench.js";

/** It holds counters that change with each write. */
const HEADER_BYTES = 100;

/** Writes a saved database and its journals to a scratch directory. `files` are in the order of `withJournals`. */
function lay(bench: Workbench, files: readonly Change["after"][]): string {
  const main = `${bench.newDirectory()}/database`;
  for (const [index, path] of withJournals(main).entries()) {
    const file = files[index];
    if (file !== "unseen" && file?.kind === "file") bench.write(file, path);
  }
  return main;
}

async function pagesOf(bench: Workbench, database: string): Promise<Buffer> {
  const copy = `${bench.newDirectory()}/copy`;
  await copyDatabase(database, copy);
  return readFileSync(copy).subarray(HEADER_BYTES);
}

export async function holdsSameData(
  bench: Workbench,
  one: readonly Change["after"][],
  other: readonly Change["after"][],
): Promise<boolean> {
  try {
    return (await pagesOf(bench, lay(bench, one))).equals(await pagesOf(bench, lay(bench, other)));
  } catch {
    return false;
  }
}

const isOpenAnywhere = (path: string): boolean => allProcesses().some((pid) => filesHeldBy(pid).includes(path));

/** Where there is no `/proc`, only a database with shared memory is known to be. */
export const isInUse = (path: string): boolean =>
  isDatabase(path) &&
  (process.platform === "linux" ? isOpenAnywhere(fromBytes(path)) : entryAt(onDisk(`${path}-shm`)) !== undefined);

/** SQLite writes the old pages under its own locks, so that open connections see them as one transaction. */
export const restoreInPlace = (bench: Workbench, saved: readonly Change["after"][], path: string): Promise<void> =>
  copyDatabase(lay(bench, saved), fromBytes(path));
