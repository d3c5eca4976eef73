// What a snapshot needs to know of a checkout: which files git tracks, and which it ignores.
import ignore, { type Ignore } from "ignore";
import { isGenerated, isScratchDirectory } from "../../analysis/files/generated.js";
import { findCheckout } from "../../analysis/site.js";
import { remembered } from "../../model/memory.js";
import type { Environment, Site } from "../../model/site.js";
import { fromBytes, toBytes } from "../../platform/bytes.js";
import { ancestorsOf, innermost, stampOf, textAt } from "../../platform/files.js";
import { gitIn, splitRecords } from "../../platform/git.js";
import { nameOf, parentOf } from "../../platform/paths.js";
import type { Folder } from "./folder.js";

/** `scratch` is near the top of an ignored folder such as `tmp`, which holds a tool's output and a person's notes alike. */
export type Standing = "own" | "scratch" | "rebuilt";
const SCRATCH_DEPTH = 2;

/** The lines of `git ls-files --stage`, which are in the order of their paths. */
class Index {
  constructor(private readonly lines: readonly string[]) {}

  /** The first line whose path is not before this one. */
  private from(path: string): string {
    let [low, high] = [0, this.lines.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (pathIn(this.lines[middle] ?? "") < path) low = middle + 1;
      else high = middle;
    }
    return this.lines[low] ?? "";
  }

  blobOf(path: string): string | undefined {
    const line = this.from(path);
    return pathIn(line) === path ? line.split(" ", 2)[1] : undefined;
  }

  /** Whether the path is tracked, or holds something that is. */
  reaches(path: string): boolean {
    return this.blobOf(path) !== undefined || pathIn(this.from(`${path}/`)).startsWith(`${path}/`);
  }
}

const pathIn = (line: string): string => line.slice(line.indexOf("\t") + 1);

export class GitFacts {
  private readonly indexes = new Map<string, Promise<Index>>();
  private readonly rules = new Map<string, Ignore | undefined>();
  /** The files that those came from, and how each was then. */
  private readonly sources = new Map<string, string | undefined>();
  private readonly workspaces: readonly string[];

  constructor(
    site: Site,
    private readonly env: Environment,
  ) {
    this.workspaces = site.workspaces.map(toBytes);
  }

  /** Forgets what it knew if a file behind that has changed, and says whether one has. */
  refresh(): boolean {
    if ([...this.sources].every(([file, stamp]) => stampOf(file) === stamp)) return false;
    for (const known of [this.indexes, this.rules, this.sources]) known.clear();
    return true;
  }

  /** `rebuilt` is on the list that a delete goes by, and has nothing tracked in it. */
  async standingOf(folder: Folder, name: string, isDirectory: boolean): Promise<Standing> {
    const path = `${folder.path}/${name}`;
    const top = folder.checkout?.path;
    const workspace = innermost(this.workspaces, path);
    if (workspace === undefined || workspace === path) return "own";
    const slash = isDirectory ? "/" : "";
    const relative = path.slice(workspace.length + 1) + slash;
    if (!isGenerated(relative, "ignored")) return "own";
    const isAlways = isGenerated(relative, "untracked");
    if (top === undefined) return isAlways ? "rebuilt" : "own";
    if ((await this.indexOf(top)).reaches(path.slice(top.length + 1))) return "own";
    if (isAlways) return "rebuilt";
    const output = this.isIgnored(top, path + slash) ? this.ignoredOutputAround(top, path, isDirectory) : undefined;
    if (output === undefined) return "own";
    const below = (path + slash).slice(output.length + 1);
    const isNear = below.split("/").length <= SCRATCH_DEPTH && !isGenerated(below, "ignored");
    return isScratchDirectory(nameOf(output)) && isNear ? "scratch" : "rebuilt";
  }

  /** The content that the index has for a file. */
  async blobOf(folder: Folder, name: string): Promise<string | undefined> {
    const top = folder.checkout?.path;
    return top === undefined ? top : (await this.indexOf(top)).blobOf(`${folder.path}/${name}`.slice(top.length + 1));
  }

  private consult(file: string): string {
    this.sources.set(file, stampOf(file));
    return file;
  }

  /** Empty where git cannot read the repository. */
  private indexOf(top: string): Promise<Index> {
    return remembered(this.indexes, top, async () => {
      try {
        const { root, gitDir } = findCheckout(fromBytes(top)) ?? {};
        if (root !== fromBytes(top)) return new Index([]);
        this.consult(`${gitDir}/index`);
        const git = gitIn(root, this.env, { GIT_DIR: gitDir, GIT_WORK_TREE: root });
        return new Index(splitRecords(await git(["ls-files", "--stage", "-z"])));
      } catch {
        return new Index([]);
      }
    });
  }

  /** The name that marks it as output must be what git ignores. `src/lib/uploads` and `uploads/lib` are not output. */
  private ignoredOutputAround(top: string, path: string, isDirectory: boolean): string | undefined {
    const isAllIgnored = (directory: string): boolean =>
      directory !== top && this.isIgnored(top, `${directory}/any name`);
    return [path, ...ancestorsOf(path)].find((each) => {
      const isFile = each === path && !isDirectory;
      if (each.length <= top.length || !isGenerated(nameOf(each) + (isFile ? "" : "/"), "ignored")) return false;
      return (isFile || isAllIgnored(each)) && !isAllIgnored(parentOf(each));
    });
  }

  /** The nearest ignore file that speaks of the path decides. */
  private isIgnored(top: string, path: string): boolean {
    for (const directory of ancestorsOf(path.replace(/\/$/, "")).filter(({ length }) => length >= top.length)) {
      const answer = this.rulesIn(directory, directory === top)?.test(fromBytes(path.slice(directory.length + 1)));
      if (answer?.ignored || answer?.unignored) return answer.ignored;
    }
    return false;
  }

  private rulesIn(directory: string, isTop: boolean): Ignore | undefined {
    return remembered(this.rules, directory, () => {
      const place = fromBytes(directory);
      const files = [...(isTop ? [`${findCheckout(place)?.commonDir}/info/exclude`] : []), `${place}/.gitignore`];
      const texts = files.flatMap((file) => textAt(this.consult(file)) ?? []);
      return texts.length === 0
        ? undefined
        : ignore({ ignorecase: false, allowRelativePaths: true }).add(texts.join("\n"));
    });
  }
}
