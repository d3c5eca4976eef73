import { linkSync, rmSync } from "node:fs";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { stampOf } from "../../platform/files.js";
import { fromBytes, joinRecords, missingAmong, splitRecords } from "../../platform/git.js";
import type { Profile } from "../../policy/profile.js";
import { indexWriter, repositoryGit } from "./repository.js";

const SUBMODULE = "160000";

/** One line of `git ls-files --stage`. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);
const objectOf = (entry: string): string => entry.split(" ", 2)[1] ?? "";

/** Carries what contained code staged in its private index over to the real one, entry by entry. */
export class Staging {
  private readonly index: string;
  /** The private index as it was when it last agreed with the real one. */
  private readonly base: string;

  constructor(
    private readonly checkout: Checkout,
    private readonly profile: Profile,
    private readonly env: Environment,
    private readonly scratch: string,
  ) {
    this.index = `${scratch}/git/index`;
    this.base = `${scratch}/base`;
    this.rebase();
  }

  /** Returns the paths that were left as they were, since the run may not change them. */
  async publish(): Promise<string[]> {
    const stamp = stampOf(this.index);
    if (stamp === undefined || stamp === stampOf(this.base)) return [];
    const before = await this.entriesIn(this.base);
    this.rebase();
    const after = await this.entriesIn(this.base);
    const changed = [...before, ...after].filter((entry) => before.has(entry) !== after.has(entry));
    const isWritable = (path: string): boolean =>
      this.profile.accessTo(`${this.checkout.root}/${fromBytes(path)}`) === "write";
    const refused = new Set(changed.map(pathOf).filter((path) => !isWritable(path)));
    const kept = changed.filter((entry) => !refused.has(pathOf(entry)));
    if (kept.length > 0)
      await this.apply(
        kept.filter((entry) => before.has(entry)),
        kept.filter((entry) => after.has(entry)),
      );
    return [...refused].map(fromBytes);
  }

  private async apply(gone: readonly string[], staged: readonly string[]): Promise<void> {
    await this.copyObjects(staged.filter((entry) => !entry.startsWith(SUBMODULE)).map(objectOf));
    const removals = gone.map((entry) => `0 ${objectOf(entry)} 0\t${pathOf(entry)}`);
    const write = await indexWriter(this.checkout, this.env, `${this.checkout.gitDir}/index`);
    await write(["-z", "--index-info"], joinRecords([...removals, ...staged]));
  }

  private rebase(): void {
    rmSync(this.base, { force: true });
    if (stampOf(this.index) !== undefined) linkSync(this.index, this.base);
  }

  private async entriesIn(index: string): Promise<Set<string>> {
    const git = repositoryGit(this.checkout, this.env, { GIT_INDEX_FILE: index });
    return new Set(splitRecords(await git(["ls-files", "--stage", "-z"])));
  }

  /** Through a pack, since unpacking names each object by its content, whatever contained code called it. */
  private async copyObjects(objects: readonly string[]): Promise<void> {
    const real = repositoryGit(this.checkout, this.env);
    const missing = await missingAmong(real, objects);
    if (missing.length === 0) return;
    const own = repositoryGit(this.checkout, this.env, { GIT_OBJECT_DIRECTORY: `${this.scratch}/objects` });
    await real(
      ["unpack-objects", "-q"],
      await own(["pack-objects", "-q", "--stdout", "--window=0"], `${missing.join("\n")}\n`),
    );
    if ((await missingAmong(real, missing)).length > 0) throw new Error("its objects are not what their names say");
  }
}
