// What holds for a repository's own home in either sandbox.
import { ruleText } from "../model/policy.js";
import type { Site } from "../model/site.js";
import type { Withheld } from "../model/withheld.js";
import { entryAt, namesIn } from "../platform/files.js";
import { CACHE_DIRS, shortPath } from "../policy/places.js";
import { isProtected } from "../policy/protected.js";
import { scopeFor } from "../policy/remedy.js";
import type { Order } from "./order.js";

/** They may point outside home. */
export const XDG_VARIABLES = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
/** File times come from a clock that lags by up to this much. */
const CLOCK_TICK_MS = 10;
const TOOLS_OWN = new Set(CACHE_DIRS.map((name) => name.split("/")[0]));

/** Where no code runs, nothing needs it, and a program planted in it must not stand in for one that was judged. */
export const runsCode = ({ findings }: Order): boolean =>
  findings.some(({ effect }) => effect.kind === "unknown" || (effect.kind === "run" && !effect.onProcesses));

/** The note for `path`, where the command wrote it at `kept` and probably meant the user's own home. */
export function strayAt(site: Site, path: string, kept: string, startedMs: number): Withheld[] {
  const top = path.slice(site.home.length + 1).split("/")[0] ?? "";
  const isTools = (top.startsWith(".") || TOOLS_OWN.has(top)) && !isProtected(site, path);
  const stats = isTools ? undefined : entryAt(kept);
  const isEmpty = stats?.isDirectory() ? namesIn(kept).length === 0 : ((stats?.mode ?? 0) & 0o777) === 0;
  if (!stats || isEmpty || stats.ctimeMs < startedMs - CLOCK_TICK_MS) return [];
  const scope = scopeFor(site, {
    kind: "write",
    how: "write",
    path,
    tree: stats.isDirectory() ? "surveyed" : undefined,
  });
  const what = `the real ${shortPath(site, path)} (it was written in the sandbox's own home)`;
  return [{ what, rules: scope ? [ruleText(scope)] : [] }];
}
