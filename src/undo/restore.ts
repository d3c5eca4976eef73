import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { resolveExisting } from "../analysis/site.js";
import type { Environment, Site } from "../model/site.js";
import { ancestorsOf, entryAt, innermost } from "../platform/files.js";
import { fromBytes, joinRecords } from "../platform/git.js";
import { randomId } from "../platform/hash.js";
import { planSteps, type Step } from "./plan.js";
import { addPoint, type Occasion, occasionOf, pointsIn } from "./points.js";
import { capture, completed, pathIn, type Snapshot } from "./snapshot.js";
import { allStores, gitFor, openStore, type Store, withUserObjects } from "./store.js";

/** Before an undo, a file that a command has bloated is worth saving, so that it can be overwritten. */
const MAX_EDITED_BYTES = 256 * 1024 * 1024;

interface WorkTree {
  readonly store: Store;
  readonly now: Snapshot;
}

export interface Restoration {
  readonly occasion: Occasion;
  readonly workTrees: readonly { readonly store: Store; readonly steps: readonly Step[] }[];
}

/** The stores of this checkout, of the repositories in it and of added directories. Other checkouts have their own. */
function storesOf(site: Site, env: Environment): Store[] {
  return allStores(site, env).filter(({ workTree }) => {
    const workspace = innermost(site.workspaces, workTree);
    const isHere = workspace !== undefined && (workspace === site.root || !site.checkouts.includes(workspace));
    return isHere && resolveExisting(workTree) === workTree;
  });
}

/** Newest first. */
export function listPoints(site: Site, env: Environment): Occasion[] {
  const points = storesOf(site, env).flatMap(pointsIn);
  const byId = new Map(points.map(({ id, atMs, command }) => [id, { id, atMs, command }]));
  return [...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1));
}

async function lookAt({ workTree, site, env }: Store): Promise<WorkTree> {
  const store = await openStore(workTree, site, env);
  return { store, now: await completed(await capture(store, MAX_EDITED_BYTES)) };
}

async function planFor(occasion: Occasion, present: readonly WorkTree[]): Promise<Restoration> {
  const workTrees = [];
  for (const { store, now } of present) {
    const since = pointsIn(store).filter(({ id }) => id >= occasion.id);
    const steps = await planSteps(store, now, since);
    if (steps.length > 0) workTrees.push({ store, steps });
  }
  return { occasion, workTrees };
}

/** What going back would do, to the first of these points that would change anything. */
export async function planUndo(
  site: Site,
  env: Environment,
  occasions: readonly Occasion[],
): Promise<Restoration | undefined> {
  const present: WorkTree[] = [];
  for (const store of storesOf(site, env)) present.push(await lookAt(store));
  for (const occasion of occasions) {
    const restoration = await planFor(occasion, present);
    if (restoration.workTrees.some(({ steps }) => steps.some(({ action }) => action !== "keep"))) return restoration;
  }
  return undefined;
}

/** Stops at the first directory that still holds something. */
function removeEmpty(store: Store, directories: readonly string[]): void {
  try {
    for (const directory of directories) rmdirSync(pathIn(store, directory));
  } catch {
    return;
  }
}

/** Returns the paths that a directory stood in the way of. */
async function takeSteps(store: Store, steps: readonly Step[]): Promise<string[]> {
  mkdirSync(store.workTree, { recursive: true });
  for (const { path } of steps.filter(({ action }) => action === "remove")) {
    rmSync(pathIn(store, path), { force: true });
    removeEmpty(store, ancestorsOf(path));
  }
  const writes = steps.filter((step) => "blob" in step);
  for (const { path } of writes) removeEmpty(store, [path]);
  const blocked = new Set(writes.filter(({ path }) => entryAt(pathIn(store, path))?.isDirectory()));
  const entries = writes.filter((step) => !blocked.has(step)).map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`);
  const index = `${store.gitDir}/index.${randomId()}`;
  const git = gitFor(store, { ...withUserObjects(store), GIT_INDEX_FILE: index });
  try {
    await git(["update-index", "-z", "--index-info"], joinRecords(entries));
    await git(["checkout-index", "--all", "--force"]);
  } finally {
    rmSync(index, { force: true });
  }
  return [...blocked].map(({ path }) => `${store.workTree}/${fromBytes(path)}`);
}

/** Takes a point first, so that this can be undone in turn. Returns the files that could not be put back. */
export async function restore({ workTrees }: Restoration): Promise<string[]> {
  const occasion = occasionOf("sallyport undo");
  const blocked: string[] = [];
  for (const { store, steps } of workTrees) {
    // The person may have gone on editing while the question was open.
    const { now } = await lookAt(store);
    const close = await addPoint(store, occasion, now);
    blocked.push(...(await takeSteps(store, steps).finally(close)));
  }
  return blocked;
}
