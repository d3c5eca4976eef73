import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { findCheckout } from "../analysis/site.js";
import type { Environment, Site } from "../model/site.js";
import { entryAt, nameFor, namesIn, replaceFile, textAt } from "../platform/files.js";
import { type Git, gitIn } from "../platform/git.js";
import { randomId } from "../platform/hash.js";

export const MAX_AGE_MS = 14 * 24 * 60 * 60_000;

/**
 * A private git directory for one work tree. It holds every tree, but only those files that differed from the
 * commit that it started at: the rest are looked up in the user's repository when they are needed.
 */
export interface Store {
  readonly gitDir: string;
  readonly workTree: string;
  readonly site: Site;
  readonly env: Environment;
}

const CONFIG = `[core]
autocrlf = false
fileMode = true
symlinks = true
ignoreStat = false
sparseCheckout = false
untrackedCache = true
looseCompression = 1
[status]
showUntrackedFiles = all
[user]
name = Sallyport
email = undo@localhost
`;

const SHA256 = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n";

/** Files are kept byte for byte, and no filter runs. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";

/** Left out even where nothing ignores them, as in a directory that is no repository. */
const DEPENDENCIES = "node_modules/\n.venv/\n__pycache__/\n";

const storesDir = (site: Site): string => `${site.stateDir}/undo`;

function commonDirOf(workTree: string): string | undefined {
  const checkout = findCheckout(workTree);
  return checkout?.root === workTree ? checkout.commonDir : undefined;
}

/** A nested repository that has been deleted whole looks like an empty directory. */
export function gitFor({ gitDir, workTree, env }: Store, variables: Environment = {}): Git {
  const place = existsSync(workTree) ? workTree : `${gitDir}/empty`;
  return gitIn(place, env, { GIT_DIR: gitDir, GIT_WORK_TREE: place, ...variables });
}

/** Lets git read the user's objects too. Never for writing, since git skips an object that it finds there. */
export function withUserObjects({ workTree }: Store): Environment {
  const commonDir = commonDirOf(workTree);
  return commonDir === undefined ? {} : { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${commonDir}/objects`) };
}

async function headOf({ workTree, env }: Store): Promise<string | undefined> {
  if (commonDirOf(workTree) === undefined) return undefined;
  const git = gitIn(workTree, env, { GIT_DIR: `${workTree}/.git` });
  return (await git(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).catch(() => undefined))?.trim();
}

/** Built beside its place and moved there, so that commands started together see a whole store or none. */
async function create(store: Store): Promise<void> {
  const draft = { ...store, gitDir: `${store.gitDir}.${randomId()}` };
  const head = await headOf(store);
  for (const name of ["objects", "refs", "info", "points", "empty"]) {
    mkdirSync(`${draft.gitDir}/${name}`, { recursive: true, mode: 0o700 });
  }
  writeFileSync(`${draft.gitDir}/HEAD`, "ref: refs/heads/none\n");
  writeFileSync(`${draft.gitDir}/config`, CONFIG + (head?.length === 64 ? SHA256 : ""));
  writeFileSync(`${draft.gitDir}/info/attributes`, ATTRIBUTES);
  try {
    const git = gitFor(draft, withUserObjects(store));
    // A clone that lacks its trees starts from nothing.
    await git(["read-tree", head ?? "--empty"]).catch(() => git(["read-tree", "--empty"]));
    writeFileSync(`${draft.gitDir}/work-tree`, store.workTree);
    renameSync(draft.gitDir, store.gitDir);
  } catch (error) {
    rmSync(draft.gitDir, { recursive: true, force: true });
    if (!existsSync(store.gitDir)) throw error;
  }
}

function removeAbandoned(site: Site): void {
  for (const name of namesIn(storesDir(site))) {
    const gitDir = `${storesDir(site)}/${name}`;
    const usedAt = entryAt(`${gitDir}/points`)?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > MAX_AGE_MS) rmSync(gitDir, { recursive: true, force: true });
  }
}

export async function openStore(workTree: string, site: Site, env: Environment): Promise<Store> {
  const store = { gitDir: `${storesDir(site)}/${nameFor(workTree)}`, workTree, site, env };
  if (!existsSync(store.gitDir)) {
    removeAbandoned(site);
    await create(store);
  }
  const commonDir = commonDirOf(workTree);
  const excluded = DEPENDENCIES + ((commonDir && textAt(`${commonDir}/info/exclude`)) ?? "");
  if (textAt(`${store.gitDir}/info/exclude`) !== excluded) replaceFile(`${store.gitDir}/info/exclude`, excluded);
  return store;
}

export const allStores = (site: Site, env: Environment): Store[] =>
  namesIn(storesDir(site)).flatMap((name) => {
    const gitDir = `${storesDir(site)}/${name}`;
    const workTree = textAt(`${gitDir}/work-tree`);
    return workTree !== undefined && name === nameFor(workTree) ? [{ gitDir, workTree, site, env }] : [];
  });
