import { accessSync, constants, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { copyKeepingTime, entryAt, replaceFile } from "../platform/files.js";
import { fromBytes, type Git, joinRecords, splitRecords, toBytes } from "../platform/git.js";
import { randomId } from "../platform/hash.js";
import { isSecret } from "../policy/secrets.js";
import { gitFor, type Store } from "./store.js";

const MIB = 1024 * 1024;
const MAX_FILE_BYTES = 16 * MIB;
/** What one snapshot may add. The next one goes on where it stopped. */
const MAX_NEW_BYTES = 512 * MIB;
const MAX_NEW_FILES = 20_000;
/** To save the file times that it saw, `git status` rewrites the whole index, which is seldom worth it. */
const REFRESH_EVERY_MS = 60_000;

/** Paths are relative to the work tree, in git's bytes. */
export interface Snapshot {
  readonly commit: string;
  /** Changed files that it does not hold. */
  readonly leftOut: readonly string[];
  /** How many of those did not fit, and were neither secret nor large. */
  readonly overflow: number;
  /** Untracked repositories inside the work tree, which git does not look into. */
  readonly nested: readonly string[];
}

/** A snapshot whose files are safe in the store. Naming it needs the work tree no more, so a command may start. */
export interface Capture extends Omit<Snapshot, "commit"> {
  readonly commit: Promise<string>;
}

/** `commit` is set where nothing has changed since that snapshot. */
type Stored = Omit<Snapshot, "commit"> & Pick<Status, "commit">;

interface Change {
  readonly path: string;
  readonly state: "new" | "changed" | "deleted";
}

interface Status {
  /** The last snapshot, where the index still equals it. */
  readonly commit?: string;
  readonly changes: readonly Change[];
}

export const pathIn = ({ workTree }: Store, path: string): Buffer =>
  Buffer.from(`${toBytes(workTree)}/${path}`, "latin1");

async function statusOf(git: Git): Promise<Status> {
  const answer = await git(["status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--ignore-submodules=all"]);
  let commit = /^# branch\.oid ([\da-f]+)\0/.exec(answer)?.[1];
  const changes: Change[] = [];
  for (const record of splitRecords(answer)) {
    if (record.startsWith("? ")) changes.push({ path: record.slice(2), state: "new" });
    if (!record.startsWith("1 ")) continue;
    if (record[2] !== ".") commit = undefined;
    if (record[3] === ".") continue;
    changes.push({ path: record.split(" ").slice(8).join(" "), state: record[3] === "D" ? "deleted" : "changed" });
  }
  return { commit, changes };
}

/** Undefined for what git could not store, which would fail the whole snapshot. */
function storableSize(path: Buffer): number | undefined {
  const stats = entryAt(path);
  if (stats?.isSymbolicLink()) return stats.size;
  try {
    accessSync(path, constants.R_OK);
    return stats?.isFile() ? stats.size : undefined;
  } catch {
    return undefined;
  }
}

/** Edits come before new files, so that a heap of output cannot crowd them out. */
function choose(
  store: Store,
  changes: readonly Change[],
  maxEditedBytes: number,
): { kept: string[]; overflow: number } {
  const kept: string[] = [];
  let bytes = 0;
  let overflow = 0;
  for (const { path, state } of changes.toSorted((a, b) => Number(a.state === "new") - Number(b.state === "new"))) {
    if (isSecret(store.site, `${store.workTree}/${fromBytes(path)}`)) continue;
    const size = kept.length < MAX_NEW_FILES ? storableSize(pathIn(store, path)) : 0;
    if (size === undefined || size > (state === "new" ? MAX_FILE_BYTES : maxEditedBytes)) continue;
    if (kept.length >= MAX_NEW_FILES || bytes + size > MAX_NEW_BYTES) {
      overflow += 1;
    } else {
      kept.push(path);
      bytes += size;
    }
  }
  return { kept, overflow };
}

async function storeFiles(store: Store, git: Git, maxEditedBytes: number): Promise<Stored> {
  const status = await statusOf(git);
  const isOwnState = (path: string): boolean => `${store.workTree}/${path}`.startsWith(`${store.site.stateDir}/`);
  const changes = status.changes.filter(({ path }) => !isOwnState(fromBytes(path)));
  const nested = changes.filter(({ path }) => path.endsWith("/")).map(({ path }) => path.slice(0, -1));
  const deleted = changes.filter(({ state }) => state === "deleted").map(({ path }) => path);
  const present = changes.filter(({ path, state }) => state !== "deleted" && !path.endsWith("/"));
  const { kept, overflow } = choose(store, present, maxEditedBytes);
  const isKept = new Set(kept);
  const leftOut = present.map(({ path }) => path).filter((path) => !isKept.has(path));
  if (status.commit && kept.length + deleted.length === 0) return { commit: status.commit, leftOut, overflow, nested };

  if (deleted.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], joinRecords(deleted));
  if (kept.length > 0)
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], joinRecords(kept));
  return { leftOut, overflow, nested };
}

async function commitIndex(store: Store, git: Git): Promise<string> {
  const tree = (await git(["write-tree", "--missing-ok"])).trim();
  const commit = (await git(["commit-tree", "--no-gpg-sign", "-m", "Undo point", tree])).trim();
  replaceFile(`${store.gitDir}/HEAD`, `${commit}\n`);
  return commit;
}

function linkIndex(store: Store, index: string): void {
  try {
    linkSync(`${store.gitDir}/index`, index);
  } catch {
    // The link fails where another snapshot replaces the index in that instant, or the disk has no hard links.
    copyKeepingTime(`${store.gitDir}/index`, index);
  }
}

/**
 * Records the work tree as it is. The index remembers the last snapshot, so only what has changed since is read.
 * Each snapshot works on a link of its own to that index, so commands that start together need no lock.
 */
export async function capture(store: Store, maxEditedBytes: number = MAX_FILE_BYTES): Promise<Capture> {
  const index = `${store.gitDir}/index.${randomId()}`;
  const refreshed = `${store.gitDir}/refreshed`;
  const refreshes = Math.abs(Date.now() - (entryAt(refreshed)?.mtimeMs ?? 0)) > REFRESH_EVERY_MS;
  const git = gitFor(store, { GIT_INDEX_FILE: index, GIT_OPTIONAL_LOCKS: refreshes ? "1" : "0" });
  linkIndex(store, index);
  // A file that changes while git reads it fails the first attempt.
  const stored = storeFiles(store, git, maxEditedBytes).catch(() => storeFiles(store, git, maxEditedBytes));
  const commit = stored
    .then(async (files) => {
      const name = files.commit ?? (await commitIndex(store, git));
      renameSync(index, `${store.gitDir}/index`);
      if (refreshes) writeFileSync(refreshed, "");
      return name;
    })
    .finally(() => rmSync(index, { force: true }));
  commit.catch(() => undefined);
  return { ...(await stored), commit };
}

export const completed = async (taken: Capture): Promise<Snapshot> => ({ ...taken, commit: await taken.commit });
