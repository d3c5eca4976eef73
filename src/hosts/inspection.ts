import type { JsonObject } from "../model/json.js";
import type { Environment } from "../model/site.js";
import type { InstalledHook } from "./install/installer.js";
import { type Settings, setBy } from "./settings.js";

export interface Problem {
  /** `inactive`: calls run unjudged. `blocking`: nothing runs, or a record cannot be believed. */
  readonly severity: "inactive" | "blocking" | "warning";
  readonly problem: string;
  readonly fix: string;
}

export interface PlacedHook extends InstalledHook {
  readonly file: string;
}

/** Where a host would be started. */
export interface Place {
  readonly env: Environment;
  readonly startDir: string;
  /** The workspace's root, where a project keeps its settings. */
  readonly root: string;
}

/** What `doctor` knows of one host. */
export interface Inspection {
  /** The user's or the system's hooks, in files other than the one that `init` writes. A project's are never run. */
  hooksElsewhere?(place: Place): PlacedHook[];
  /** What keeps hooks that are installed from running. */
  obstacles?(place: Place, hooks: readonly PlacedHook[]): Problem[] | Promise<Problem[]>;
  /** Whose sandbox confines code. `oursWorks` says whether ours can start on this machine. */
  sandbox(place: Place, oursWorks: boolean): "own" | "host" | "none";
  /** How a question reaches a person. */
  readonly asks: string;
  /** The flags with which the host skips its hooks. */
  readonly skipsWith?: readonly string[];
  /** What the hook cannot see. */
  readonly gaps: readonly string[];
  /** The payload for a shell command. */
  probe(command: string, cwd: string): JsonObject;
}

export const inactive = (problem: string, fix: string): Problem => ({ severity: "inactive", problem, fix });
export const warning = (problem: string, fix: string): Problem => ({ severity: "warning", problem, fix });
export const blocking = (problem: string, fix: string): Problem => ({ severity: "blocking", problem, fix });

export const BY_APPROVE = "the call is refused until you run `sallyport approve ID`";

/** For a host where `disableAllHooks` in any of its settings files switches hooks off. */
export function allHooksDisabled(all: readonly Settings[]): Problem[] {
  const file = setBy(all, true, "disableAllHooks");
  return file
    ? [inactive(`"disableAllHooks" in ${file} switches the hook off.`, `Remove "disableAllHooks" from ${file}.`)]
    : [];
}

/** For variables that switch hooks off when they are set. */
export const switchingVariables = (env: Environment, ...names: readonly string[]): Problem[] =>
  names
    .filter((name) => /^(?:1|true|yes|on)$/i.test(env[name] ?? ""))
    .map((name) => inactive(`${name} switches the hook off.`, `Unset ${name}.`));
