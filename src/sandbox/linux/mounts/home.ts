// A home of the repository's own, where what contained code writes lasts, and where the user's files are not.
import { chmodSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { resolveExisting } from "../../../analysis/site.js";
import type { Withheld } from "../../../model/withheld.js";
import { systemPath } from "../../../platform/bytes.js";
import { ancestorsOf, nameFor, namesIn } from "../../../platform/files.js";
import { isWithin } from "../../../platform/paths.js";
import type { Profile } from "../../../policy/profile.js";
import { homeOf } from "../../home-store.js";
import { isShown, type Mount, type Mounts, mountAbove } from "../../layout/mounts.js";
import type { Order } from "../../order.js";
import { runsCode, strayAt, XDG_VARIABLES } from "../../private-home.js";
import type { Release } from "../../tidy/holds.js";
import { pathsIn } from "../../toolbox.js";
import { holdPoint, makePoint, type Point } from "./mount-points.js";

function pointFor(path: string, mount: Mount): Point {
  if (mount.kind === "link") return mount;
  const isFile =
    mount.kind === "blocked" || (mount.kind === "bind" && !statSync(systemPath(mount.source ?? path)).isDirectory());
  return isFile ? "file" : "directory";
}

export class Home {
  /** By the path that each stands for. */
  private readonly sources = new Map<string, string>();
  /** Mount points, and the directories above them. */
  private readonly points = new Map<string, Point>();
  private readonly startedMs = Date.now();

  /** Takes the place of the hidden home among the mounts. */
  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly mounts: Mounts,
  ) {
    const { site, env } = order;
    if (profile.hasOwnTemp || !runsCode(order)) return;
    const kept = homeOf(site);
    if (mounts.get(site.home)?.kind === "empty") this.sources.set(site.home, `${kept}/files`);
    for (const path of pathsIn(env, XDG_VARIABLES).map(resolveExisting)) {
      const isTaken = mounts.has(path) || isShown(mounts, path);
      if (!isTaken && !isWithin(path, site.home) && !isWithin(site.home, path))
        this.sources.set(path, `${kept}/${nameFor(path)}`);
    }
    for (const [path, source] of this.sources) {
      if (mkdirSync(source, { recursive: true, mode: 0o700 }) === undefined) chmodSync(source, 0o700);
      mounts.set(path, { kind: "bind", source, isWritable: true });
    }
    // Its date tells when it was last used.
    if (this.sources.size > 0) utimesSync(kept, new Date(), new Date());
  }

  /** Once the mounts are complete: gives each that lies in it a mount point, for as long as some command needs that. */
  makeMountPoints(): Release[] {
    const { mounts, points, profile } = this;
    const lasting = [...this.order.site.workspaces, ...profile.toolbox.toolchains, ...profile.toolbox.caches];
    const releases: Release[] = [];
    for (const [path, mount] of [...mounts]) {
      const base = mountAbove(mounts, path) ?? "";
      const source = this.sources.get(base);
      if (source === undefined) continue;
      for (const each of [path, ...ancestorsOf(path)].filter(({ length }) => length > base.length).reverse()) {
        if (points.has(each)) continue;
        const [name, point] = [each.slice(base.length + 1), each === path ? pointFor(path, mount) : "directory"];
        points.set(each, point);
        if (lasting.some((kept) => isWithin(kept, each))) makePoint(source, name, point);
        else releases.unshift(holdPoint(source, name, point));
      }
      if (mount.kind === "link") mounts.delete(path);
    }
    return releases;
  }

  /** What the command wrote there that was probably meant for the user's own home, such as a report or a new project. */
  strays(): Withheld[] {
    const { site } = this.order;
    const source = this.sources.get(site.home);
    if (source === undefined) return [];
    const kept = (path: string): string => source + path.slice(site.home.length);
    const directories = [site.home, ...this.points.keys()].filter(
      (path) => path === site.home || !this.mounts.has(path),
    );
    const entries = directories.flatMap((path) => namesIn(kept(path)).map((name) => `${path}/${name}`));
    return entries.flatMap((path) => (this.points.has(path) ? [] : strayAt(site, path, kept(path), this.startedMs)));
  }
}
