import { closeSync, mkdirSync, openSync, type PathLike, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { findCheckout } from "../../analysis/site.js";
import type { Environment, Site } from "../../model/site.js";
import { entryAt, withDescriptor } from "../../platform/files.js";
import { type Git, gitIn, joinRecords } from "../../platform/git.js";
import { randomId } from "../../platform/hash.js";
import { parentOf } from "../../platform/paths.js";
import { Scanner } from "../saving/scanner.js";
import { Damage, hashFor, piecesOf } from "../store/contents.js";
import { type Extent, type FileEntry, objectNameOf } from "../store/entries.js";
import { Snapshots } from "../store/snapshots.js";
import type { Store } from "../store/store.js";

/** Files come out byte for byte, and no filter runs. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";

/** What one undo works with: the store, and a scratch directory that lasts until `dispose`. */
export class Workbench {
  readonly snapshots: Snapshots;
  private readonly scratch: string;
  /** Where committed content has been put, by its id. */
  private readonly unpacked = new Map<string, string>();

  constructor(
    readonly site: Site,
    readonly env: Environment,
    readonly store: Store,
  ) {
    this.snapshots = new Snapshots(store.contents);
    this.scratch = store.contents.pathOf(`draft-${randomId()}`);
  }

  scanner(part: Extent | undefined): Scanner {
    return new Scanner(this.site, this.env, { part, store: this.store });
  }

  newDirectory(): string {
    const directory = `${this.scratch}/${randomId()}`;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    return directory;
  }

  /** The least that git takes for a repository. */
  newGitDirectory(): string {
    const gitDir = this.newDirectory();
    for (const name of ["objects/pack", "refs", "info"]) mkdirSync(`${gitDir}/${name}`, { recursive: true });
    writeFileSync(`${gitDir}/HEAD`, "ref: refs/heads/none\n");
    writeFileSync(`${gitDir}/info/attributes`, ATTRIBUTES);
    return gitDir;
  }

  /** Git in a directory that has only these blobs, each as a file named by its id. Those that it cannot read are absent. */
  async checkOut(gitDir: string, objectDirs: readonly string[], ids: readonly string[]): Promise<string> {
    const out = this.newDirectory();
    const git: Git = gitIn(out, this.env, {
      GIT_DIR: gitDir,
      GIT_WORK_TREE: out,
      GIT_INDEX_FILE: `${out}.index`,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: objectDirs.map((path) => JSON.stringify(path)).join(":"),
    });
    await git(["update-index", "-z", "--index-info"], joinRecords(ids.map((id) => `100644 ${id}\t${id}`)));
    await git(["checkout-index", "--all", "--force"]).catch(() => undefined);
    return out;
  }

  /** Gets committed content out of the objects that a snapshot holds, or failing that out of the repository. */
  async unpack(snapshot: string, entries: readonly FileEntry[]): Promise<void> {
    const ids = [
      ...new Set(entries.flatMap(({ id, held }) => (held === "committed" && !this.unpacked.has(id) ? id : []))),
    ];
    if (ids.length === 0) return;
    const gitDir = this.newGitDirectory();
    const linked = new Set<string>();
    for (const [path, entry] of this.snapshots.below(this.snapshots.top(snapshot), "")) {
      const name =
        entry.kind === "file" && entry.held === "object" && this.store.contents.holds(entry) && objectNameOf(path);
      if (!name || linked.has(name)) continue;
      linked.add(name);
      mkdirSync(parentOf(`${gitDir}/${name}`), { recursive: true });
      symlinkSync(this.store.contents.pathOf(entry.id), `${gitDir}/${name}`);
    }
    const real = this.site.workspaces.flatMap((workspace) => findCheckout(workspace)?.commonDir ?? []);
    const out = await this.checkOut(
      gitDir,
      [...new Set(real)].map((commonDir) => `${commonDir}/objects`),
      ids,
    );
    for (const id of ids) this.unpacked.set(id, `${out}/${id}`);
  }

  private partsOf(entry: FileEntry): string[] {
    const { contents } = this.store;
    if (entry.held === "committed") return [this.unpacked.get(entry.id) ?? ""];
    return contents.namesOf(entry).parts.map((name) => contents.pathOf(name));
  }

  /** Whether the content seems to be there. Only reading it tells for sure. */
  has(entry: FileEntry): boolean {
    return this.partsOf(entry).reduce((sum, part) => sum + (entryAt(part)?.size ?? Number.NaN), 0) === entry.size;
  }

  /** Throws `Damage`, at the latest after the last piece, unless the content is what was saved. */
  *read(entry: FileEntry): Generator<Buffer> {
    if (!this.has(entry)) throw new Damage();
    const hash = hashFor(entry.size);
    for (const part of this.partsOf(entry)) {
      const fd = openSync(part, "r");
      try {
        for (const piece of piecesOf(fd, entryAt(part)?.size ?? 0)) {
          hash.update(piece);
          yield piece;
        }
      } finally {
        closeSync(fd);
      }
    }
    // Git checks its own objects.
    if (entry.held !== "object" && hash.digest("hex") !== entry.id) throw new Damage();
  }

  /** Makes a new file that only its owner can open. */
  write(entry: FileEntry, path: PathLike): void {
    withDescriptor(path, "wx", (fd) => {
      for (const piece of this.read(entry)) writeFileSync(fd, piece);
    });
  }

  dispose(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
