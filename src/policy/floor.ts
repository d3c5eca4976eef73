import type { Effect, WriteEffect } from "../model/effect.js";
import type { Site } from "../model/site.js";
import { DATA_VOLUME } from "../platform/paths.js";
import { fold, liesIn, SYSTEM_DIRS } from "./places.js";

const RAW_DISK =
  /^\/dev\/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|mapper\/|dm-\d|md\d|md\/|loop\d|nbd\d|root$|block\/|k?mem$)/;
const OTHER_ROOTS =
  /^\/(?:home|users|root|private|volumes|(?:home|users)\/[^/]+|usr\/(?:s?bin|lib\w*|local|share|include)|var\/lib|opt\/homebrew)$/i;

function isVital(site: Site, path: string): boolean {
  if (liesIn(site, site.home, path)) return true;
  if (site.workspaces.includes(path) && !SYSTEM_DIRS.includes(path)) return false;
  return (
    OTHER_ROOTS.test(path) ||
    [...SYSTEM_DIRS, DATA_VOLUME].some((directory) => fold(site, directory) === fold(site, path))
  );
}

function floorOfWrite(site: Site, { path, via, tree, how }: WriteEffect): string | undefined {
  if (RAW_DISK.test(path) || (via !== undefined && RAW_DISK.test(via))) return "it writes a raw disk";
  const sweeps = tree !== undefined && (how === "delete" || how === "own");
  if ((sweeps || (how === "own" && path === "/")) && isVital(site, path)) {
    return `it would ${how === "own" ? "re-own" : "wipe"} the system or a home directory`;
  }
  if (liesIn(site, path, site.stateDir) || (sweeps && liesIn(site, site.stateDir, path))) {
    return "an agent may not change the gate's own state";
  }
  return undefined;
}

/** Why nothing may ever allow the effect, where that is so. */
export function floorOf(site: Site, effect: Effect): string | undefined {
  if (effect.kind === "forbidden") return "no rule, tier or mode lifts this";
  if (effect.kind === "write") return floorOfWrite(site, effect);
  if ((effect.kind !== "read" && effect.kind !== "use") || !liesIn(site, effect.path, site.stateDir)) return undefined;
  return effect.path === `${site.stateDir}/policy.yaml`
    ? undefined
    : "an agent may not read the gate's tokens or state";
}
