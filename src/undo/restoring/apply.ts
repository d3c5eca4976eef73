// Carries repairs out.
import { chmodSync, mkdirSync, realpathSync, renameSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { messageOf } from "../../model/errors.js";
import { remembered } from "../../model/memory.js";
import { toBytes } from "../../platform/bytes.js";
import { ancestorsOf, entryAt } from "../../platform/files.js";
import { missingAmong } from "../../platform/git.js";
import { randomId } from "../../platform/hash.js";
import { parentOf } from "../../platform/paths.js";
import { BorrowedAccess } from "../access.js";
import { isSharedMemory, mainFileOf, mayBeDatabase, withJournals } from "../databases.js";
import { keptDirOf } from "../store/collect.js";
import { type Entry, onDisk } from "../store/entries.js";
import type { Value } from "./change.js";
import { isInUse, restoreInPlace } from "./database.js";
import { type GitUpdate, gitAt, objectsIn, writeGitState } from "./git-state.js";
import { isCarriedOut, type Repair } from "./repair.js";
import type { Workbench } from "./workbench.js";

const textOf = (value: Value): string | undefined => (value?.kind === "git" ? value.value : undefined);

/** Where the version from before the command is put, for a file that stays as it is. */
export function copyPathOf(
  { store }: Pick<Workbench, "store">,
  { target, isDisputed, number, path }: Repair,
): string | undefined {
  return isDisputed && target?.kind === "file" ? toBytes(keptDirOf(store, number ?? 0)) + path : undefined;
}

function dropSharedMemory(main: string): void {
  if (isSharedMemory(`${main}-shm`)) rmSync(onDisk(`${main}-shm`), { force: true });
}

export class Applier {
  /** The repairs that failed, each with the reason. */
  readonly failed: Repair[] = [];
  private readonly access = new BorrowedAccess();

  constructor(private readonly bench: Workbench) {}

  async apply(all: readonly Repair[]): Promise<void> {
    const repairs = all.filter(isCarriedOut);
    try {
      const files = await this.databasesInUse(repairs.filter(({ git }) => !git));
      files.sort((a, b) => a.path.length - b.path.length);
      for (const path of new Set(files.flatMap((repair) => ancestorsOf(repair.path).reverse())))
        this.access.borrow(path, 0o700);
      const isReplaced = ({ now, target }: Repair): boolean =>
        now !== undefined && (!target || (now.kind === "directory") !== (target.kind === "directory"));
      for (const repair of files.filter(isReplaced).reverse()) await this.attempt([repair], () => this.remove(repair));
      for (const repair of files) {
        const { path, target } = repair;
        if (target && target.kind !== "git") await this.attempt([repair], () => this.put(path, target));
      }
      await this.applyToGit(repairs);
    } finally {
      this.access.giveBack();
    }
    for (const repair of all) {
      const [copy, target] = [copyPathOf(this.bench, repair), repair.target];
      if (copy !== undefined && target?.kind === "file") await this.attempt([repair], () => this.put(copy, target));
    }
  }

  private readonly attempt = async (repairs: readonly Repair[], work: () => void | Promise<void>): Promise<void> => {
    try {
      await work();
    } catch (error) {
      for (const repair of repairs)
        this.failed.push({ ...repair, action: "keep", why: messageOf(error), isDisputed: false });
    }
  };

  /** Restores those, and returns the other files' repairs. */
  private async databasesInUse(repairs: readonly Repair[]): Promise<Repair[]> {
    const { snapshots } = this.bench;
    const groups = new Map<string, Repair[]>();
    for (const repair of repairs) remembered(groups, mainFileOf(repair.path), () => []).push(repair);
    const others: Repair[][] = [];
    for (const [main, group] of groups) {
      const snapshot = group[0]?.snapshot;
      const saved = snapshot === undefined ? [] : withJournals(main).map((path) => snapshots.at(snapshot, path));
      const [file] = saved;
      if (file?.kind !== "file" || !mayBeDatabase(file.size) || !isInUse(main)) others.push(group);
      else {
        await this.attempt(group, async () => {
          await this.bench.unpack(snapshot ?? "", [file]);
          await restoreInPlace(this.bench, saved, main);
          chmodSync(onDisk(main), file.mode);
        });
      }
    }
    return others.flat();
  }

  /** Code that still runs could have put a link in a directory's place since the plan was made. */
  private checkParent(path: string): void {
    const parent = parentOf(path);
    const existing = [parent, ...ancestorsOf(parent)].find((each) => entryAt(onDisk(each)));
    if (existing && realpathSync.native(onDisk(existing), "latin1") !== existing)
      throw new Error("a link is in its way");
  }

  private remove({ path, now }: Repair): void {
    this.checkParent(path);
    dropSharedMemory(mainFileOf(path));
    if (now?.kind === "directory") rmdirSync(onDisk(path));
    else rmSync(onDisk(path), { force: true });
  }

  private put(path: string, entry: Entry): void {
    this.checkParent(path);
    mkdirSync(onDisk(entry.kind === "directory" ? path : parentOf(path)), { recursive: true });
    if (entry.kind === "directory") this.access.leave(path, entry.mode);
    if (entry.kind !== "file" && entry.kind !== "link") return;
    const draft = onDisk(`${parentOf(path)}/.sallyport-${randomId()}`);
    try {
      if (entry.kind === "link") symlinkSync(Buffer.from(entry.target, "latin1"), draft);
      else {
        this.bench.write(entry, draft);
        chmodSync(draft, entry.mode);
      }
      renameSync(draft, onDisk(path));
    } finally {
      rmSync(draft, { force: true });
    }
    if (entry.kind === "file" && mayBeDatabase(entry.size)) dropSharedMemory(path);
  }

  /** Puts back each object file that the snapshot has and the repository lacks. */
  private restoreObjects(snapshot: string, gitDir: string): void {
    const { snapshots } = this.bench;
    const commonDir = snapshots.at(snapshot, `${gitDir}/commondir`) ? parentOf(parentOf(gitDir)) : gitDir;
    for (const top of [`${commonDir}/objects`, `${commonDir}/lfs/objects`]) {
      for (const [path, entry] of snapshots.below(snapshots.at(snapshot, top), top)) {
        if (entry.kind === "file" && entry.held === "object" && entryAt(onDisk(path))?.size !== entry.size)
          this.put(path, entry);
      }
    }
  }

  private async applyToGit(repairs: readonly Repair[]): Promise<void> {
    const byGitDir = new Map<string, (Repair & GitUpdate)[]>();
    for (const repair of repairs) {
      const { git: item } = repair;
      if (item)
        remembered(byGitDir, item.gitDir, () => []).push({
          ...repair,
          item,
          value: textOf(repair.target),
          present: textOf(repair.now),
        });
    }
    for (const [gitDir, updates] of byGitDir) {
      for (const snapshot of new Set(updates.flatMap((update) => update.snapshot ?? []))) {
        const own = updates.filter((update) => update.snapshot === snapshot);
        await this.attempt(own.slice(0, 1), async () => {
          const needed = own.flatMap(({ item, value }) => objectsIn(item, value));
          const isLost =
            own.some(({ item }) => item.part === "objects") ||
            (await missingAmong(gitAt(gitDir, this.bench.env), needed)).length > 0;
          if (isLost) this.restoreObjects(snapshot, gitDir);
        });
      }
      await writeGitState(this.bench, gitDir, updates, this.attempt);
    }
  }
}
