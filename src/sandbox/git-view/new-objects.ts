import { createHash } from "node:crypto";
import { copyFileSync, createReadStream, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { entryAt } from "../../platform/files.js";
import { type Git, missingAmong } from "../../platform/git.js";
import { randomId } from "../../platform/hash.js";
import { repositoryGit } from "../git/repository.js";
import type { Mounts } from "../layout/mounts.js";
import { filesBelow } from "./stand-in.js";

/** The private stores for what contained code adds to git's objects and Git LFS's. The real ones are read through them. */
export class NewObjects {
  private readonly real: Git;
  private readonly own: Git;

  constructor(
    private readonly checkout: Checkout,
    env: Environment,
    private readonly scratch: string,
  ) {
    this.real = repositoryGit(checkout, env);
    this.own = repositoryGit(checkout, env, {
      GIT_OBJECT_DIRECTORY: `${scratch}/objects`,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${checkout.commonDir}/objects`),
    });
  }

  lay(mounts: Mounts): void {
    const { scratch } = this;
    const { commonDir } = this.checkout;
    // Git LFS looks for its objects beside an alternate's.
    const alias = `/run/sallyport/git-${basename(scratch)}`;
    mkdirSync(`${scratch}/objects/info`, { recursive: true });
    mkdirSync(`${scratch}/objects/pack`);
    mkdirSync(`${scratch}/lfs`);
    writeFileSync(`${scratch}/objects/info/alternates`, `${alias}/objects\n`);
    for (const store of ["objects", "lfs"].filter((name) => entryAt(`${commonDir}/${name}`))) {
      mounts.set(`${alias}/${store}`, { kind: "bind", source: `${commonDir}/${store}`, isWritable: false });
      mounts.set(`${commonDir}/${store}`, { kind: "bind", source: `${scratch}/${store}`, isWritable: true });
    }
  }

  /** Keeps these objects and all that they lead to. Unpacking names each by its content, whatever contained code called it. */
  async keep(objects: readonly string[]): Promise<void> {
    const missing = await missingAmong(this.real, [...new Set(objects)]);
    if (missing.length === 0) return;
    const pack = await this.own(
      ["pack-objects", "-q", "--stdout", "--window=0", "--revs", "--local"],
      `${missing.join("\n")}\n`,
    );
    await this.real(["unpack-objects", "-q"], pack);
    if ((await missingAmong(this.real, missing)).length > 0)
      throw new Error("its objects are not what their names say");
  }

  async keepAll(): Promise<void> {
    // A link would have git, which runs outside here, copy another repository's objects in.
    const entries = readdirSync(`${this.scratch}/objects`, { recursive: true, withFileTypes: true });
    if (entries.some((entry) => entry.isSymbolicLink())) throw new Error("there is a link among its objects");
    const git = repositoryGit(this.checkout, {}, { GIT_OBJECT_DIRECTORY: `${this.scratch}/objects` });
    await this.keep(
      (await git(["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"])).match(/^\w+$/gm) ?? [],
    );
  }

  /** Keeps the large files in a private `lfs` directory that are new, and are what their names say. */
  async keepLarge(directory: string): Promise<void> {
    if (!entryAt(directory)?.isDirectory()) return;
    const store = `${this.checkout.commonDir}/lfs/objects`;
    for (const name of filesBelow(directory).filter((each) => /^objects\/(\w\w)\/(\w\w)\/\1\2\w{60}$/.test(each))) {
      const target = store + name.slice("objects".length);
      if (entryAt(target)) continue;
      mkdirSync(dirname(target), { recursive: true });
      const draft = `${dirname(store)}/${randomId()}`;
      copyFileSync(`${directory}/${name}`, draft);
      const hash = createHash("sha256");
      await pipeline(createReadStream(draft), hash);
      if (hash.digest("hex") === basename(name)) renameSync(draft, target);
      else rmSync(draft);
    }
  }
}
