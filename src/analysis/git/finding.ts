import { dirname, join } from "node:path";
import { remembered } from "../../model/memory.js";
import type { Environment } from "../../model/site.js";
import { known, type Word } from "../../model/word.js";
import type { ParsedArgv } from "../../programs/intent.js";
import type { Disk } from "../files/disk.js";
import { childOf } from "../files/layout.js";
import type { Snapshot } from "../files/snapshot.js";
import { nodeOnDisk, perSite } from "../files/snapshot.js";
import { type Checkout, findCheckout } from "../site.js";

export interface Repository {
  readonly checkout: Checkout;
  /** The directory by whose zone its history is judged. */
  readonly store: string;
  readonly exists: boolean;
  /** An earlier part of the line may have put it there, with any hooks and settings. */
  readonly isPlanted: boolean;
}

/** The repository that git would find from `cwd`, or undefined where that is known only at run time. */
export function findRepository(
  disk: Disk,
  cwd: string,
  parsed: ParsedArgv,
  variables: Environment,
): Repository | undefined {
  const globals = parsed.options.filter(({ global }) => global || parsed.subcommand.length === 0);
  const named = (option: string, variable: string): Word | undefined => {
    const given = globals.findLast(({ names }) => names.includes(option))?.value;
    const value = variable in variables ? variables[variable] : disk.context.env[variable];
    if (given || value !== undefined) return given ?? known(value ?? "");
    return variable in variables ? { kind: "unknown", text: variable, prefix: "", splits: false } : undefined;
  };
  const words = [named("--git-dir", "GIT_DIR"), named("--work-tree", "GIT_WORK_TREE")];
  if (!words[0] && !words[1]) return discover(disk, cwd);
  if (words.some((word) => word && word.kind !== "known")) return undefined;
  const [gitDir, workTree] = words.map(
    (word) => word && disk.realPath(word.text.startsWith("/") ? word.text : `${cwd}/${word.text}`),
  );
  const found = gitDir === undefined ? discover(disk, cwd) : at(disk, gitDir, cwd);
  return workTree === undefined ? found : { ...found, checkout: { ...found.checkout, root: workTree } };
}

function at(disk: Disk, gitDir: string, root: string): Repository {
  const owner = findCheckout(dirname(gitDir));
  const isPointer = nodeOnDisk(gitDir).kind === "file";
  const checkout = owner && isPointer ? { ...owner, root } : { root, gitDir, commonDir: commonDirOf(disk, gitDir) };
  const exists = nodeOnDisk(join(checkout.gitDir, "HEAD")).kind !== "missing";
  return { checkout, store: checkout.commonDir, exists, isPlanted: mayBePlanted(disk, join(gitDir, "HEAD")) };
}

function commonDirOf(disk: Disk, gitDir: string): string {
  const text = disk.contentOf(join(gitDir, "commondir"))?.trim();
  return text ? disk.realPath(text.startsWith("/") ? text : `${gitDir}/${text}`) : gitDir;
}

const discovered = perSite(() => new Map<string, Repository>());

function discover(disk: Disk, cwd: string): Repository {
  if (!disk.isUnchanged) return search(disk, cwd);
  const found = remembered(discovered(disk.context.site), cwd, () => search(disk, cwd));
  // A bare repository is told by a file's content, which code that has run may have changed.
  return found.checkout.root === found.checkout.gitDir ? search(disk, cwd) : found;
}

function search(disk: Disk, cwd: string): Repository {
  const { site } = disk.context;
  const { snapshot } = disk.files.layout;
  const checkout = snapshot.checkoutAround(cwd);
  let isPlanted = false;
  for (let directory = cwd; ; directory = dirname(directory)) {
    const marker = childOf(directory, ".git");
    const signs = [
      marker,
      childOf(marker, "config"),
      ...(disk.files.mayBeDirectory(marker) || directory === checkout?.root ? [] : [childOf(directory, "HEAD")]),
    ];
    isPlanted ||= signs.some((path) => mayBePlanted(disk, path));
    if (directory === checkout?.root) {
      // The workspace may be a submodule, or a worktree of a bare repository, whose history lies outside it.
      const store =
        site.checkouts.includes(directory) && site.repository !== dirname(checkout.commonDir)
          ? marker
          : checkout.commonDir;
      return { checkout, store, exists: true, isPlanted };
    }
    // Git also takes a bare repository that it stands in, and one of those can be committed inside another.
    if (isGitDirectory(snapshot, directory)) return { ...at(disk, directory, directory), isPlanted };
    if (directory === "/") break;
  }
  const gitDir = join(cwd, ".git");
  return { checkout: { root: cwd, gitDir, commonDir: gitDir }, store: gitDir, exists: false, isPlanted };
}

const isGitDirectory = (snapshot: Snapshot, directory: string): boolean =>
  snapshot.exists(childOf(directory, "HEAD")) &&
  ["refs", "commondir"].some((name) => snapshot.exists(childOf(directory, name)));

function mayBePlanted({ files }: Disk, path: string): boolean {
  const [, ...sources] = files.layout.originsOf(path);
  if (sources.some((source) => nodeOnDisk(source).kind !== "missing")) return true;
  if (files.work.changedBelow(path).length > 0) return true;
  return files.layout.nodesAt(path).some(({ kind }) => kind === "unknown");
}
