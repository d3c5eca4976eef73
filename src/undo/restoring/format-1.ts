// A point of format 1 has no record of what its command changed. It is undone as it was then: by going back to it.
import { findCheckout, resolveExisting } from "../../analysis/site.js";
import type { Site } from "../../model/site.js";
import { fromBytes, toBytes } from "../../platform/bytes.js";
import { ancestorsOf, entryAt, innermost } from "../../platform/files.js";
import { gitIn, splitRecords } from "../../platform/git.js";
import { isSecret } from "../../policy/secrets.js";
import { copyFile } from "../saving/copy.js";
import { modeFrom, onDisk, TICK_MS } from "../store/entries.js";
import { type FormerPoint, type FormerStore, formerPointsIn, formerStoresIn } from "../store/format-1.js";
import type { Change, Value } from "./change.js";
import type { Workbench } from "./workbench.js";

/** The stores of this checkout, of the repositories in it and of added directories. */
const storesOf = (site: Site): FormerStore[] =>
  formerStoresIn(site.stateDir).filter(({ workTree }) => {
    const workspace = innermost(site.workspaces, workTree);
    const isHere = workspace !== undefined && (workspace === site.root || !site.checkouts.includes(workspace));
    return isHere && resolveExisting(workTree) === workTree;
  });

/** Newest first. */
export function formerPointsOf(site: Site): FormerPoint[] {
  const byId = new Map(
    storesOf(site)
      .flatMap(formerPointsIn)
      .map((point) => [point.id, point]),
  );
  return [...byId.values()].sort((a, b) => (a.id < b.id ? 1 : -1));
}

/** Git keeps only whether a file can be run, so the rest of the mode stays as it is. */
async function entryFor(bench: Workbench, path: string, gitMode: string, blob: string): Promise<Value> {
  const saved = entryAt(blob) ? await copyFile(bench.store.contents, toBytes(blob)) : { id: "gone", size: 1 };
  if (gitMode === "120000" && saved.id !== "gone")
    return { kind: "link", target: bench.store.contents.get(saved.id).toString("latin1") };
  const stats = entryAt(onDisk(path));
  const plain = (stats?.isFile() ? modeFrom(stats) : 0o644) & ~0o111;
  return {
    kind: "file",
    mode: gitMode === "100755" ? plain | ((plain & 0o444) >> 2) : plain,
    ...saved,
    inode: 0,
    stamp: 0,
  };
}

async function changesIn(bench: Workbench, store: FormerStore, id: string): Promise<Change[]> {
  const since = formerPointsIn(store).filter((point) => point.id >= id);
  const [then] = since;
  if (!then) return [];
  const { gitDir, workTree } = store;
  const scratch = bench.newDirectory();
  const place = entryAt(workTree) ? workTree : bench.newDirectory();
  const checkout = findCheckout(workTree);
  const objectDirs = checkout?.root === workTree ? [`${checkout.commonDir}/objects`] : [];
  const git = gitIn(place, bench.env, { GIT_DIR: gitDir, GIT_WORK_TREE: place, GIT_INDEX_FILE: `${scratch}/index` });
  await git(["read-tree", then.commit]);
  const unknown = new Set(then.leftOut);
  const isKnown = (name: string): boolean =>
    !unknown.has(name) && !isSecret(bench.site, `${workTree}/${fromBytes(name)}`);
  const pathOf = (name: string): string => `${toBytes(workTree)}/${name}`;

  const changed = splitRecords(await git(["ls-files", "-z", "--stage", "--modified"]))
    .map((record) => ({ fields: record.split(" ", 2), name: record.slice(record.indexOf("\t") + 1) }))
    .filter(({ fields, name }) => fields[0] !== "160000" && isKnown(name));
  const out = await bench.checkOut(
    gitDir,
    objectDirs,
    changed.flatMap(({ fields }) => fields[1] ?? []),
  );
  const changes: Change[] = [];
  for (const {
    fields: [mode = "", blob],
    name,
  } of changed)
    changes.push({
      path: pathOf(name),
      before: await entryFor(bench, pathOf(name), mode, `${out}/${blob}`),
      after: "unseen",
    });

  const isByCommand = (name: string): boolean => {
    const changedMs = entryAt(onDisk(pathOf(name)))?.ctimeMs ?? 0;
    return since.some(({ atMs, untilMs = 0 }) => changedMs >= atMs - TICK_MS && changedMs <= untilMs);
  };
  const made = splitRecords(await git(["ls-files", "-z", "--others", "--exclude-standard"])).filter(
    (name) => !name.endsWith("/") && isKnown(name) && isByCommand(name),
  );
  const held = new Set(splitRecords(await git(["ls-files", "-z"])).flatMap((name) => [name, ...ancestorsOf(name)]));
  const directories = new Set(made.flatMap(ancestorsOf).filter((name) => !held.has(name)));
  return [
    ...changes,
    ...[...directories, ...made].map((name): Change => ({ path: pathOf(name), before: undefined, after: "unseen" })),
  ];
}

export async function formerChanges(bench: Workbench, id: string): Promise<Change[]> {
  const changes: Change[][] = [];
  for (const store of storesOf(bench.site)) changes.push(await changesIn(bench, store, id));
  return changes.flat();
}
