// What a Seatbelt sandbox may do with files: the layout that Linux gets, with rules in place of what needs mounts.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { entryAt, innermost, namesIn } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { zoneOf } from "../../policy/places.js";
import type { Access, Profile } from "../../policy/profile.js";
import { PROTECTED_NAMES, STARTUP_NAMES } from "../../policy/protected.js";
import { Layout } from "../layout/layout.js";
import type { Mounts } from "../layout/mounts.js";
import { absentTargets, namedForWriting, ruleBases } from "../layout/places.js";
import type { Surveyor } from "../layout/survey.js";
import type { Order } from "../order.js";
import { BY_AGENT } from "../tidy/placeholders.js";
import type { Traces } from "../tidy/tidy.js";
import { accessIn } from "./profile.js";

/** Every application's caches and temp, of which only the user's own temp is opened. */
const APPLICATION_DATA = "/private/var/folders";

/** These do nothing until a person trusts them, or git makes them itself. The sweep looks at them afterwards. */
const LEFT_TO_SWEEP = /^(?:\.envrc$|sallyport\.yaml$|\.git\/|\.jj\/)/;

export interface Files extends Pick<Traces, "baseline" | "couldWrite"> {
  readonly mounts: Mounts;
  readonly absent: ReadonlyMap<string, Access>;
  /** The Unix sockets that the survey found. */
  readonly sockets: readonly string[];
}

/** With no layer to write, a cache that code could change would poison what the user runs. So it needs a rule. */
export function withReadOnlyCaches(order: Order, profile: Profile): Profile {
  const caches = profile.toolbox.caches.filter((cache) => !/^(?:workspace|temp)$/.test(zoneOf(order.site, cache)));
  const named = caches.flatMap((cache) => namedForWriting(order, profile, cache));
  function accessTo(path: string): Access {
    const access = profile.accessTo(path);
    return access === "write" && innermost(caches, path) && !innermost(named, path) ? "read" : access;
  }
  return { ...profile, accessTo };
}

/** An agent's whole directory is closed, so that no prepared one can be renamed to it. */
function agentDirectories({ site, granted }: Profile): string[] {
  // Tools that start a project may bring one along.
  const roots = site.workspaces.filter((root) => namesIn(root).length > 0);
  return roots
    .flatMap((root) => Object.values(BY_AGENT).map((name) => `${root}/${name}`))
    .filter((path) => !granted.some((effect) => effect.kind === "write" && isWithin(effect.path, path)));
}

export function layOut(order: Order, profile: Profile, surveyor: Surveyor): Files {
  const { site, policy } = order;
  const layout = new Layout(order, profile, surveyor);
  const agents = agentDirectories(profile);
  for (const path of agents) layout.limit(path, "read");
  layout.limit(APPLICATION_DATA, "hidden");
  const mounts = layout.mounts(new Map());
  for (const path of absentTargets(order, profile).keys()) {
    if (accessIn(mounts, path) === "write" || profile.accessTo(path) !== "write") continue;
    makeParent(path);
    mounts.set(path, { kind: "bind", isWritable: true });
  }

  const { baseline } = layout;
  const names = [...PROTECTED_NAMES, ...STARTUP_NAMES].filter((name) => !LEFT_TO_SWEEP.test(name));
  const guarded = [
    ...site.workspaces.flatMap((root) => names.map((name) => `${root}/${name}`)),
    ...ruleBases(order, [...policy.ask, ...policy.deny]),
    ...baseline.absent,
  ].filter((path) => !entryAt(path) && !profile.mayCreate(path));
  const wanted = [...agents.filter((path) => !entryAt(path)), ...guarded].map(resolveExisting);
  const closed = wanted.filter((path) => accessIn(mounts, path) === "write");
  // Further down, a prepared directory could still be renamed into place.
  const tops = closed.filter((path) => site.workspaces.includes(dirname(path)));
  const couldWrite = (path: string): boolean => accessIn(mounts, path) === "write" && !innermost(tops, path);
  for (const path of wanted.filter((each) => !couldWrite(each))) baseline.known.add(path);
  const absent = new Map<string, Access>(
    closed.map((path) => [path, profile.accessTo(path) === "hidden" ? "hidden" : "read"]),
  );
  return { mounts, absent, baseline, couldWrite, sockets: [...layout.sockets] };
}

function makeParent(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
  } catch {
    // The command could not have made it either.
  }
}
