// Contained code reads the user's caches and writes a layer above them, so it can poison nothing that the user runs.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { perObject } from "../../../model/memory.js";
import { entryAt } from "../../../platform/files.js";
import { isWithin } from "../../../platform/paths.js";
import { Turns } from "../../../platform/turns.js";
import { zoneOf } from "../../../policy/places.js";
import type { Profile } from "../../../policy/profile.js";
import { layerOver } from "../../home-store.js";
import { isShown, type Mounts } from "../../layout/mounts.js";
import { namedForWriting } from "../../layout/places.js";
import type { Order } from "../../order.js";
import type { ProcessSpace } from "../process-space.js";

/** Where there is no overlay, these are of more use read-only than empty. */
const BROWSERS = /\/(?:ms-playwright|Cypress)$/;

/** Remounting makes an overlay forget the names that it had found absent. Relative paths need no escaping. */
const MOUNT = `while (($# > 1)); do cd "$2" && case $1 in
  new) "$0" -n -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work overlay merged ;;
  *) "$0" -n --options-mode ignore -o remount merged ;; esac; shift 2; done; :`;

interface Overlays {
  /** By layer, the state of its cache's top when it was last mounted or refreshed. */
  readonly stamps: Map<string, string>;
  readonly turns: Turns;
}

const overlaysIn = perObject<ProcessSpace, Overlays>(() => ({ stamps: new Map(), turns: new Turns() }));

const isMounted = ({ pid }: ProcessSpace, layer: string): boolean =>
  entryAt(`/proc/${pid}/root${layer}/merged`)?.dev !== entryAt(layer)?.dev;

function stampOf(cache: string, layer: string): string {
  return `${entryAt(cache)?.ctimeMs} ${entryAt(layer)?.birthtimeMs} ${entryAt(layer)?.ino}`;
}

/** Each is mounted once for all the repository's commands, since two overlays must not share an upper directory. */
async function mountOverlays(space: ProcessSpace, layers: ReadonlyMap<string, string>): Promise<void> {
  const { stamps } = overlaysIn(space);
  const steps: string[] = [];
  for (const [cache, layer] of layers) {
    if (stamps.get(layer) === stampOf(cache, layer)) continue;
    for (const name of ["upper", "work", "merged"]) mkdirSync(`${layer}/${name}`, { recursive: true });
    rmSync(`${layer}/lower`, { force: true });
    symlinkSync(cache, `${layer}/lower`);
    stamps.set(layer, stampOf(cache, layer));
    steps.push(isMounted(space, layer) ? "refresh" : "new", layer);
  }
  if (steps.length > 0) await space.run("bash", ["--norc", "-c", MOUNT, space.program("mount"), ...steps]);
}

export async function layerCaches(order: Order, profile: Profile, space: ProcessSpace, mounts: Mounts): Promise<void> {
  const { site } = order;
  const { caches } = profile.toolbox;
  const layers = new Map<string, string>();
  for (const cache of caches) {
    const isInside = caches.some((other) => other !== cache && isWithin(cache, other));
    if (isInside || !isShown(mounts, cache) || /^(?:workspace|temp)$/.test(zoneOf(site, cache))) continue;
    const real = namedForWriting(order, profile, cache).filter((path) => profile.accessTo(path) === "write");
    for (const path of real) mounts.set(path, { kind: "bind", isWritable: true });
    if (!real.includes(cache)) layers.set(cache, layerOver(site, cache));
  }
  await space.ready;
  // Where that fails, the layers stand alone.
  await overlaysIn(space)
    .turns.take(() => mountOverlays(space, layers))
    .catch(() => undefined);
  for (const [cache, layer] of layers) {
    const isWritable = profile.accessTo(cache) === "write";
    if (isMounted(space, layer)) mounts.set(cache, { kind: "bind", source: `${layer}/merged`, isWritable });
    else if (BROWSERS.test(cache) || !isWritable) mounts.set(cache, { kind: "bind", isWritable: false });
    else mounts.set(cache, { kind: "bind", source: `${layer}/upper`, isWritable });
  }
}
