// What the sandbox shows in place of things that it hides.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { resolveExisting } from "../../analysis/site.js";
import { ancestorsOf, entryAt, nameFor } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import type { Grounds } from "../grounds.js";
import { type Mounts, mountAbove, showsDisk } from "../layout/mounts.js";
import type { Order } from "../order.js";

/** Relative to home. Tools expect to write here, and the real ones may hold anything. */
const PRIVATE_DIRS = [".cache", ".cargo", ".gradle", ".local/share/pnpm", ".local/state", ".m2", ".yarn", "go"];

const isShown = (mounts: Mounts, path: string): boolean =>
  showsDisk(mounts.get(path) ?? mounts.get(mountAbove(mounts, path) ?? ""));

const isBehindLink = (mounts: Mounts, path: string): boolean =>
  [path, ...ancestorsOf(path)].some((each) => mounts.get(each)?.kind === "link");

/** The repository's own lasting versions of the hidden directories in home that tools scribble in. */
export function addPrivateDirectories({ site, env }: Order, mounts: Mounts): void {
  const names = [...PRIVATE_DIRS.map((name) => `${site.home}/${name}`), env.XDG_CACHE_HOME ?? ""];
  for (const path of names.filter((name) => name.startsWith("/")).map(resolveExisting)) {
    if (mounts.has(path) || isShown(mounts, path) || isWithin(site.home, path)) continue;
    const source = `${site.stateDir}/sandbox/caches/${nameFor(site.repository)}/${nameFor(path)}`;
    mkdirSync(source, { recursive: true });
    mounts.set(path, { kind: "bind", source, isWritable: true });
  }
}

/** Contained code could have left a link where a mount point is about to be made, and bubblewrap would follow it. */
export function clearMountPoints(mounts: Mounts): void {
  for (const [path, mount] of mounts) {
    const base = mountAbove(mounts, path) ?? "";
    const above = mounts.get(base);
    if (above?.kind !== "bind" || above.source === undefined) continue;
    const isDirectory =
      mount.kind === "empty" || (mount.kind === "bind" && entryAt(mount.source ?? path)?.isDirectory() === true);
    for (const each of [path, ...ancestorsOf(path)].filter(({ length }) => length > base.length).reverse()) {
      const point = above.source + each.slice(base.length);
      const stats = entryAt(point);
      const isFit = each !== path || isDirectory ? stats?.isDirectory() : stats?.isFile();
      if (stats && !isFit) rmSync(point, { recursive: true });
    }
  }
}

/** Hidden settings files are replaced by copies that hold no credentials. */
export function addSettings({ copied }: Grounds, mounts: Mounts, scratch: string): void {
  for (const [index, { path, harmless }] of copied.entries()) {
    const place = isShown(mounts, ancestorsOf(path)[0] ?? "") ? resolveExisting(path) : path;
    if (isBehindLink(mounts, place)) continue;
    writeFileSync(`${scratch}/setting-${index}`, harmless);
    mounts.set(place, { kind: "bind", source: `${scratch}/setting-${index}`, isWritable: false });
  }
}

/** A search should pass over a hidden file in silence, so where no code runs, each is an empty one. */
export function emptyHiddenFiles({ findings }: Order, mounts: Mounts, scratch: string): void {
  const isSearch = findings.some(({ effect }) => effect.kind === "read" && effect.passing);
  if (!isSearch || findings.some(({ effect }) => effect.kind === "run" || effect.kind === "unknown")) return;
  writeFileSync(`${scratch}/empty`, "");
  for (const [path, { kind }] of mounts) {
    if (kind === "blocked") mounts.set(path, { kind: "bind", source: `${scratch}/empty`, isWritable: false });
  }
}

/** A read-only mount does not stop a connection to a socket on it, so each one in sight is covered. */
export function blockSockets(paths: Iterable<string>, mounts: Mounts): void {
  for (const name of paths) {
    // Such a name means something only to the process that bound it.
    if (name.startsWith("/proc/")) continue;
    const path = resolveExisting(name);
    if (isShown(mounts, path) && entryAt(path)?.isSocket()) mounts.set(path, { kind: "blocked" });
  }
}

/** The command starts in its own directory even where it may not see what is in it. */
export function addDirectory(cwd: string, mounts: Mounts): void {
  if (
    cwd !== "/" &&
    !mounts.has(cwd) &&
    !isShown(mounts, cwd) &&
    ![...mounts.keys()].some((path) => path.startsWith(`${cwd}/`))
  ) {
    mounts.set(cwd, { kind: "empty", isWritable: false });
  }
}
