// Which point a cleared call needs. This is on the hook's path, so it loads nothing that takes one.

import { basename, dirname, join } from "node:path";
import { doomedBy } from "../analysis/files/unsavable.js";
import { resolveExisting } from "../analysis/site.js";
import type { Clearance } from "../model/clearance.js";
import { type Effect, isCode, type WriteEffect } from "../model/effect.js";
import { redact } from "../model/redact.js";
import { abridge } from "../model/text.js";
import { satisfies } from "../model/tier.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import { isWithin, overlap } from "../platform/paths.js";
import { writesGitDirectory } from "../policy/git-directory.js";
import { shortPath } from "../policy/places.js";
import { givenUp } from "../policy/unsaved.js";
import type { Occasion } from "./store/points.js";

const MAX_COMMAND_LENGTH = 200;
/** What changes after this long may be a person's doing. Hosts end a command in the foreground before then. */
const OWN_MS = { foreground: 10 * 60_000, background: 5000 };

/** The point to take before a call, as plain data. */
export interface PointOrder {
  readonly occasion: Occasion;
  /** All that it can change. Without them, the whole workspace. */
  readonly paths?: readonly string[];
  /** What it may destroy outside a sandbox. If that cannot be saved, it does not run. */
  readonly doomed: readonly string[];
  /** What a person or the policy has agreed to go without a copy of. */
  readonly givenUp: readonly string[];
  /** A person has said yes to losing work, or to code with no sandbox. Only a store that fails stops it. */
  readonly isRisked: boolean;
  /** For how long changes count as the call's own. */
  readonly ownMs: number;
}

type Judged = Pick<Clearance, "verdict" | "site" | "policy">;

const mayRunCode = (effect: Effect): boolean => isCode(effect) || effect.kind === "unconfined";

/** A program such as `sed -i` replaces the link that it is given, and not the file behind it. */
const namesOf = ({ path, via }: WriteEffect): string[] =>
  via === undefined ? [path] : [path, join(resolveExisting(dirname(via)), basename(via))];

/** The paths that a call can change in the workspace, or `all`. */
export function reachOfCall({ verdict: { effects, confinement }, site, policy }: Judged): string[] | "all" {
  if (site.workspaces.length === 0) return [];
  const writes = effects.filter((effect) => effect.kind === "write");
  const mayWrite =
    confinement.kind !== "whole" ||
    satisfies(policy.tier, "workspace-write") ||
    policy.allow.some(({ action }) => action === "write_file") ||
    writes.length > 0;
  if (effects.some(mayRunCode) && mayWrite) return "all";
  const isOurs = (path: string): boolean => site.workspaces.some((workspace) => overlap(path, workspace));
  const paths = [...writes.flatMap(namesOf).filter(isOurs), ...doomedBy(site, effects)];
  return paths.some((path) => site.workspaces.some((workspace) => isWithin(workspace, path)))
    ? "all"
    : [...new Set(paths)];
}

export function pointOrderOf(clearance: Clearance): PointOrder | undefined {
  const { analysis, call, verdict, policy, site } = clearance;
  const reach = reachOfCall(clearance);
  if (reach.length === 0) return undefined;
  const { confinement, findings } = verdict;
  const text =
    analysis.script ?? [call.tool, ...(reach === "all" ? [] : reach.map((path) => shortPath(site, path)))].join(" ");
  const command = abridge(
    redact(withoutTyped(text.slice(0, 20 * MAX_COMMAND_LENGTH), typedIn(verdict.effects))),
    MAX_COMMAND_LENGTH,
  );
  const outside = findings.filter(({ effect }) =>
    confinement.kind === "split" ? confinement.outside.includes(effect.part ?? -1) : confinement.kind !== "whole",
  );
  const effects = outside.map(({ effect }) => effect);
  const keepsRefs = !effects.some(mayRunCode) && !verdict.effects.some((effect) => writesGitDirectory(site, effect));
  const isBackground =
    call.input.run_in_background === true || call.input.is_background === true || call.tool === "Monitor";
  return {
    occasion: {
      id: clearance.entry,
      command,
      agent: clearance.agent,
      session: clearance.session,
      root: site.root,
      keepsRefs,
    },
    paths: reach === "all" ? undefined : reach,
    doomed: effects.some(mayRunCode) ? site.workspaces : doomedBy(site, effects),
    givenUp: givenUp(policy, site, findings),
    isRisked:
      satisfies(policy.tier, "full-access") ||
      outside.some(({ effect, decision }) => decision === "ask" && (effect.kind === "discard" || mayRunCode(effect))),
    ownMs: isBackground ? OWN_MS.background : OWN_MS.foreground,
  };
}
